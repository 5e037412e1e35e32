"""What the default aggregator costs, beside crowd-kit's DawidSkene at its defaults.

Both are given the same table of task, worker and label, so the times include encoding it. The
21 public crowds are timed one by one, the two libraries in turn, so that a busy machine slows
both. The simulated crowds have 5 classes, 5 answers per task, 500 answers per worker, and the four
planted kinds of worker. Times are CPU times on one thread.

Memory is the peak of a process that fits 250,000 answers to 50,000 tasks, with 500 classes and 5000
simulated workers who are right 50% to 95% of the time, and then makes the table of workers.
"""

import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene
from threadpoolctl import threadpool_limits

from macbook import Answers, InputWarning
from macbook.aggregation import AutoAggregator
from macbook.crowds.planted import plant_communities
from macbook.datasets import SINGLE_LABEL_CROWDS, load_crowd
from macbook.studies import save_benchmark


def race(table: pd.DataFrame, *models: Any) -> list[float]:
    clock = [time.process_time()]
    for model in models:
        model.fit(table)
        clock.append(time.process_time())
    return list(np.diff(clock))


def simulated(n_tasks: int) -> pd.DataFrame:
    return plant_communities(4, n_tasks // 100, n_tasks, 5, n_classes=5).answers.to_frame()


def many_classes(n_tasks: int = 50_000, n_workers: int = 5000) -> tuple[float, float]:
    """The CPU seconds of a fit, and this process's peak memory in GB."""
    rng = np.random.default_rng(0)
    task, turn = np.indices((n_tasks, 5)).reshape(2, -1)
    worker = (rng.integers(n_workers, size=n_tasks)[task] + 997 * turn) % n_workers
    is_wrong = rng.random(len(task)) > rng.uniform(0.5, 0.95, n_workers)[worker]
    value = (task + is_wrong * rng.integers(1, 500, len(task))) % 500
    names = Answers.empty(n_tasks, n_workers, classes=500)
    answers = names.with_rows(task=task, worker=worker, label=0 * task, value=value)
    start = time.process_time()
    AutoAggregator().fit(answers).workers_table()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return time.process_time() - start, peak


def main() -> None:
    # First, since a new process is charged with the peak of the one that started it.
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        seconds, peak = fresh.submit(many_classes).result()
    tables = [load_crowd(name).answers.to_frame() for name in SINGLE_LABEL_CROWDS]
    ours, theirs = np.transpose([race(table, AutoAggregator(), DawidSkene()) for table in tables])
    million, peer = race(simulated(200_000), AutoAggregator(), DawidSkene())
    (four_million,) = race(simulated(800_000), AutoAggregator())
    rows = [
        ("auto on the 21 real crowds", ours.sum(), "s", ""),
        ("crowd-kit's DawidSkene on them", theirs.sum(), "s", ""),
        ("Speed-up over crowd-kit", theirs.sum() / ours.sum(), "times", "at least 1"),
        ("The smallest speed-up on one crowd", (theirs / ours).min(), "times", ""),
        ("auto on 1M answers", million, "s", ""),
        ("Speed-up over crowd-kit on 1M answers", peer / million, "times", "at least 2"),
        ("Cost of four times the answers", four_million / million, "times", "about 4"),
        ("500 classes and 5000 workers: memory", peak, "GB", "under 4"),
        ("500 classes and 5000 workers: time", seconds, "s", ""),
    ]
    save_benchmark("auto", rows, peers=("crowd-kit",))


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=InputWarning):
        main()
