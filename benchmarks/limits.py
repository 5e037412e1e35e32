"""Whether each stated limit is true with 6 GB of memory.

For each limit, `macbook aggregate` gets a file 2% below it and one 2% above, in a process whose
address space is capped at 6 GB. The first must finish, and the second must be refused. The answers
are from simulated workers who are right four times in five. Needs Linux and GNU time.
"""

import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

from macbook.aggregation.confusion import MAX_CONFUSION_CELLS
from macbook.campaign.records import MAX_PROBABILITIES, MAX_QUESTIONS
from macbook.io import limits
from macbook.studies import save_benchmark

CAP = 6 * 10**9
RNG = np.random.default_rng(0)


def crowd(n_tasks: float, per_task: int, n_workers: int, n_classes: int) -> pd.DataFrame:
    task = np.repeat(np.arange(int(n_tasks)), per_task)
    worker = (RNG.integers(n_workers, size=int(n_tasks))[task] + np.arange(len(task))) % n_workers
    slip = RNG.integers(n_classes, size=len(task)) * (RNG.random(len(task)) < 0.2)
    return pd.DataFrame({"task": task, "worker": worker, "label": (task + slip) % n_classes})


def saved(table: pd.DataFrame, name: str = "answers.csv") -> str:
    table.to_csv(name, index=False)
    return name


def answers(share: float) -> str:
    return saved(crowd(share * limits.MAX_ANSWERS / 5, 5, 2000, 5))


def sets(share: float) -> str:
    table = crowd(share * limits.MAX_ANSWERS / 3000, 3, 50, 1000)
    return saved(table.rename(columns={"label": "labels"}))


def questions(share: float) -> str:
    table = crowd(share * MAX_QUESTIONS / 1000, 3, 50, 1000)
    return saved(table.assign(answer=RNG.integers(2, size=len(table))))


def probabilities(share: float) -> str:
    return saved(crowd(share * MAX_PROBABILITIES / 1000, 3, 20, 1000))


def confusions(share: float) -> str:
    return saved(crowd(20_000, 5, int(share * MAX_CONFUSION_CELLS / 100**2), 100)) + " --method bcc"


def cells(share: float) -> str:
    table = crowd(share * limits.MAX_CELLS / 1000, 5, 999, 5).astype({"label": str})
    return saved(table.pivot(index="task", columns="worker", values="label").reset_index())


def features(share: float) -> str:
    n_tasks = int(share * limits.MAX_CELLS / 500)
    table = pd.DataFrame(RNG.integers(-9999, 9999, (n_tasks, 499)) / 1e4).add_prefix("x")
    table.insert(0, "task", range(n_tasks))
    return f"{saved(crowd(5000, 3, 50, 5))} --features {saved(table, 'features.csv')}"


def export(share: float) -> str:
    def item(task: int) -> str:
        tick = [{"from_name": "kind", "value": {"choices": [f"class {task % 5}"]}}]
        said = [{"completed_by": worker, "result": tick} for worker in range(3)]
        return json.dumps({"id": 10**7 + task, "data": {}, "annotations": said})

    n_tasks = int(share * limits.MAX_JSON_BYTES / (len(item(0)) + 1))
    Path("export.json").write_text(f"[{','.join(map(item, range(n_tasks)))}]")
    return "export.json"


JOBS: dict[str, Callable[[float], str]] = {
    "Answers": answers,
    "Rows of sets × 1000 labels": sets,
    "Tasks × 1000 labels": questions,
    "Tasks × 1000 classes": probabilities,
    "Workers × classes², with BCC": confusions,
    "Cells in a wide table": cells,
    "Cells of features": features,
    "Bytes of JSON": export,
}


def aggregate(arguments: str) -> tuple[str, float, float]:
    """The command's last line, its CPU seconds and its peak memory in GB."""
    command = ["/usr/bin/time", "--quiet", "--format", "%U %S %M", sys.executable, "-m", "macbook"]
    printed = subprocess.run(
        [*command, "aggregate", *arguments.split(), "--out", "out"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
        text=True,
    ).stdout
    *_, ending, usage = printed.splitlines()
    user, system, kilobytes = map(float, usage.split())
    return ending, user + system, kilobytes * 1024 / 1e9


def main() -> None:
    rows = []
    for name, write in JOBS.items():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            ending, seconds, peak = aggregate(write(0.98))
            assert ending.startswith("Wrote"), f"{name}: {ending}"
            ending, refusal, _ = aggregate(write(1.02))
            assert "limit of" in ending, f"{name}: {ending}"
        rows.append((f"{name}: memory just below the limit", peak, "GB", "under 6"))
        rows.append((f"{name}: time just below", seconds, "CPU s", ""))
        rows.append((f"{name}: time to refuse", refusal, "CPU s", "seconds"))
    save_benchmark("limits", rows)


if __name__ == "__main__":
    main()
