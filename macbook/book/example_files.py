"""The inputs of chapter 10: untidy example files from a simulated crowd, or a reader's own."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from macbook.campaign.rehearsal import WORKERS, Rehearsal
from macbook.errors import InputError
from macbook.io.options import ReadOptions

_PRICE = 0.05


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
    {'task_column': 'clip', 'classes': ['cat', 'dog']}
    """
    known = [field.name for field in fields(ReadOptions)] + ["id_column", "decimal"]
    options: dict[str, Any] = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        name = name.lstrip("-").replace("-", "_")
        if not equals or name not in known:
            raise InputError(
                f"An option is NAME=VALUE with one of {', '.join(known)}, not {pair!r}."
            )
        is_list = name in ("ignore_columns", "classes", "labels")
        options[name] = [*options.get(name, []), value] if is_list else value
    return options
