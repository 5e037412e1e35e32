"""Arrays of answers, as scikit-activeml and cleanlab use them."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from macbook.errors import InputError
from macbook.io.cells import fold, map_distinct, trim, yes_or_no
from macbook.io.options import ReadOptions
from macbook.io.part import Kind, Part
from macbook.io.wide import answered_rows, is_foreign


def read_array(source: Any, name: str, options: ReadOptions) -> Part:
    """An array of tasks × workers (× labels), NaN where not asked. Positions serve as names."""
    shapes = "tasks × workers, or tasks × workers × labels"
    array = np.asarray(source, dtype=None if isinstance(source, np.ndarray) else object)
    if array.ndim not in (2, 3):
        raise InputError(f"Answers must be a path, a DataFrame or an array of {shapes}.")
    asked = pd.notna(array) & ~np.ma.getmaskarray(source if np.ma.isMA(source) else array)
    task, worker, *label = np.nonzero(asked)
    # An array of text can hold NaN only as the word.
    blanks = {"nan"} if array.dtype.kind == "U" else set()
    blanks |= set() if options.missing is None else {fold(options.missing)}
    values = map_distinct(pd.Series(array[asked]), lambda v: None if fold(v) in blanks else trim(v))
    rows = answered_rows(task, worker, values.to_numpy()).set_axis(task + 1)
    rows, labels = rows[values.notna().to_numpy()], []
    if label:
        labels = list(options.labels or range(array.shape[2]))
        if len(labels) != array.shape[2]:
            raise InputError(f"{len(labels)} labels are named, but {name} has {array.shape[2]}.")
        _check_yes_no(rows["value"], name)
        names = np.array(labels, dtype=object)[label[0][values.notna()]]
        rows = rows.assign(label=names, value=map_distinct(rows["value"], yes_or_no).to_numpy())
    elif not options.classes:
        _check_classes(rows, name, is_full=len(rows) == array.size)
    tasks = pd.Series(np.arange(len(array)), index=np.arange(len(array)) + 1)
    kind = Kind.YES_NO if label else Kind.CLASS
    return Part(name, kind, rows, tasks=tasks, workers=range(array.shape[1]), choices=labels)


def _check_yes_no(values: pd.Series, name: str) -> None:
    words = set(map(fold, values.unique()))
    if {"1", "0", "-1"} <= words or any(yes_or_no(word) is None for word in words):
        raise InputError(
            f"With three axes, {name} must hold 1 and 0, or +1 and -1, with NaN (or the value "
            "given as missing) where nobody was asked."
        )


def _check_classes(rows: pd.DataFrame, name: str, is_full: bool) -> None:
    spread = Counter(rows.drop_duplicates(["worker", "value"])["value"])
    first = rows["value"][rows["worker"] == 0]
    if is_full and len(first) > 1 and is_foreign(set(first), spread):
        raise InputError(
            f"The first column of {name} is unlike the others: if its rows are single answers, "
            "make it a DataFrame of task, worker, label, and if not, list the classes."
        )
    if is_full and -1 in spread and 0 in spread:
        raise InputError(
            f"-1 in {name} may mean not asked: if so pass missing=-1, and if not, list the classes."
        )
