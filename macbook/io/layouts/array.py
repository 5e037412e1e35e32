"""Arrays of answers, as scikit-activeml and cleanlab use them."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from macbook.errors import InputError, option
from macbook.io.layouts.part import Kind, Part, State
from macbook.io.layouts.signs import are_counts
from macbook.io.layouts.values import is_foreign
from macbook.io.limits import MAX_ANSWERS, check_limit
from macbook.io.reading import Reading
from macbook.io.tables.cells import fold, map_distinct, trim, yes_or_no

_SAMPLE = 1000


def read_array(source: Any, name: str, reading: Reading) -> Part:
    """An array of tasks × workers (× labels), NaN where not asked. Positions serve as names."""
    shapes = "tasks × workers, or tasks × workers × labels"
    array = np.asarray(source, dtype=None if isinstance(source, np.ndarray) else object)
    if array.ndim not in (2, 3):
        raise InputError(f"Answers must be a path, a DataFrame or an array of {shapes}.")
    asked = pd.notna(array) & ~np.ma.getmaskarray(source if np.ma.isMA(source) else array)
    # An array of text can hold NaN only as the word.
    blanks = {*map(fold, reading.use("missing")), *["nan"] * (array.dtype.kind == "U")}
    values = map_distinct(pd.Series(array[asked]), lambda v: None if fold(v) in blanks else trim(v))
    asked[asked] = values.notna()
    check_limit(int(asked.sum()), MAX_ANSWERS, name, "answers")
    task, worker, *label = np.nonzero(asked)
    rows = pd.DataFrame({"task": task, "worker": worker, "value": values.dropna().to_numpy()})
    rows, labels = rows.set_axis(task + 1).assign(state=State.ANSWERED), []
    if label:
        labels = list(reading.labels or range(array.shape[2]))
        if len(labels) != array.shape[2]:
            raise InputError(f"{len(labels)} labels are named, but {name} has {array.shape[2]}.")
        words = set(map(fold, rows["value"].unique()))
        if {"1", "0", "-1"} <= words or any(yes_or_no(word) is None for word in words):
            raise InputError(
                f"With three axes, {name} must hold 1 and 0, or +1 and -1, with NaN (or the value "
                "given as missing) where nobody was asked."
            )
        rows["label"] = np.array(labels, dtype=object)[label[0]]
        rows["value"] = map_distinct(rows["value"], yes_or_no).to_numpy()
    elif not reading.classes and len(rows) == array.size:
        _check_classes(rows, name)
    reading.readings.append(f"Read {name} as tasks × workers{' × labels' * len(label)}.")
    tasks = pd.Series(np.arange(len(array)), index=np.arange(len(array)) + 1)
    kind = Kind.YES_NO if label else Kind.CLASS
    return Part(name, kind, rows, tasks=tasks, workers=range(array.shape[1]), choices=labels)


def _check_classes(rows: pd.DataFrame, name: str) -> None:
    """An array with no gaps may be something else, or may mark its gaps in another way."""
    spread = Counter(rows.drop_duplicates(["worker", "value"])["value"])
    first = rows["value"][rows["worker"] == 0]
    if len(first) > 1 and is_foreign(set(first), spread):
        raise InputError(
            f"The first column of {name} is unlike the others: if its rows are single answers, "
            "make it a DataFrame of task, worker, label, and if not, list the classes."
        )
    top = rows[rows["task"] < _SAMPLE]
    # A small array of 0 and 1 may well be two workers who never agree.
    if (
        len(spread) > 2
        and len(first) >= 10
        and are_counts(top["task"].to_numpy(), top["worker"].to_numpy(), top["value"])
    ):
        raise InputError(
            f"The rows of {name} add up to about the same, as counts of votes do: if they are, "
            f"pass {option('layout', 'counts')}, and if not, list the classes."
        )
    if -1 in spread and 0 in spread:
        raise InputError(
            f"-1 in {name} may mean not asked: if so pass {option('missing', -1)}, and if not, "
            "list the classes."
        )
