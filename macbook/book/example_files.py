"""The inputs of chapters 10 and 13: example files from a simulated crowd, or a reader's own."""

from pathlib import Path
from typing import Any

import pandas as pd

from macbook.campaign import Campaign
from macbook.crowds.rehearsal import WORKERS, Rehearsal, rehearse
from macbook.errors import InputError
from macbook.io import write_table
from macbook.io.reading import LISTS, OPTIONS

_PRICE = 0.05
_N_TASKS, _N_QUESTIONS, _N_CHECKS = 200, 40, 50


def write_examples(folder: Path) -> None:
    """Write into ``folder`` every file that the commands of chapters 10 and 13 read.

    These are the three files of :func:`write_example_files`, as chapter 10 has them by default,
    ``round2_filled.csv``, the next batch with the simulated workers' answers, and
    ``checks_filled.csv``, an audit with the true classes.
    """
    folder.mkdir(parents=True, exist_ok=True)
    world = rehearse(_N_TASKS)
    write_example_files(world, folder)
    answers = folder / "answers.csv"

    campaign = Campaign(answers, features=folder / "features.csv", workers=folder / "crowd.csv")
    batch = campaign.suggest(_N_QUESTIONS)
    # The simulated crowd lacks the newcomer, whose rows stay blank and so count as pending.
    returned = world.fill(batch[batch["worker"].isin(WORKERS)])
    write_table(batch.assign(answer=returned["answer"]), folder / "round2_filled.csv")

    checks = Campaign(answers).draw_audit(_N_CHECKS)
    filled = checks.assign(answer=checks["task"].map(world.truth)).round({"chance": 6})
    write_table(filled, folder / "checks_filled.csv")


def write_example_files(world: Rehearsal, folder: Path, seed: int = 0) -> None:
    """Write ``answers.csv``, ``features.csv`` and ``crowd.csv`` into ``folder``.

    Nine tasks in ten have three answers to each question. The file has a title, semicolons, a row
    pasted twice, an answer in capitals, and a worker who changed their mind.
    """
    answered = world.truth.index[: len(world.truth) * 9 // 10]
    asked = world.random_questions(seed, evenly=True).head(3 * world.truth.size)
    rows = world.fill(asked[asked["task"].isin(answered)].sort_values("task", kind="stable"))
    first = rows["answer"].iloc[0]
    changed = rows.iloc[[0]].assign(answer=rows["answer"][rows["answer"] != first].iloc[0])
    rows = pd.concat([changed, rows, rows.iloc[[-1]]], ignore_index=True)
    rows.loc[2, "answer"] = rows.loc[2, "answer"].upper()
    table = rows.rename(columns={"task": "Item", "worker": "Annotator"}).rename(columns=str.title)
    text = table.to_csv(sep=";", index=False, lineterminator="\n")
    (folder / "answers.csv").write_text(f"Dawn chorus survey\n\n{text}", encoding="utf-8")

    world.features.sample(frac=1, random_state=seed).to_csv(folder / "features.csv")
    # One worker has left, and a dearer newcomer has joined.
    crowd = pd.DataFrame({"worker": [*WORKERS[1:], "max"], "capacity": 10, "cost": _PRICE})
    crowd.loc[crowd["worker"] == "max", "cost"] = 1.5 * _PRICE
    crowd.round(3).to_csv(folder / "crowd.csv", index=False)


def reading_options(pairs: list[str]) -> dict[str, Any]:
    """A chapter's ``name=value`` texts as options for reading. Repeat a name to make a list.

    Examples
    --------
    >>> reading_options(["task-column=clip", "classes=cat", "classes=dog"])
    {'task_column': ['clip'], 'classes': ['cat', 'dog']}
    """
    options: dict[str, Any] = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        name = name.lstrip("-").replace("-", "_")
        if not equals or name not in OPTIONS:
            raise InputError(
                f"An option is NAME=VALUE with one of {', '.join(OPTIONS)}, not {pair!r}."
            )
        value = value.strip("'")
        if name in ("task_column", *LISTS):
            options[name] = [*options.get(name, []), value]
        elif name in ("worker_from_file", "exact_ids"):
            if value.lower() not in ("true", "false"):
                raise InputError(f"The option {name} is true or false, not {value!r}.")
            options[name] = value.lower() == "true"
        else:
            options[name] = value
    return options
