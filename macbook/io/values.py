"""Columns of answers: classes, yes or no, or sets of labels."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from macbook.errors import InputError
from macbook.io.cells import (
    find_joined_classes,
    fold,
    is_list,
    looks_numeric,
    map_distinct,
    object_array,
    separators_in,
    show,
    show_all,
    split_set,
    yes_or_no,
)
from macbook.io.limits import MAX_CLASSES
from macbook.io.options import ReadOptions
from macbook.io.table import Table


def blank_out(table: Table, columns: list[int], missing: str | None) -> Table:
    """The table with the user's word for "no answer" removed from ``columns``."""
    if missing is None:
        return table
    cells, word = table.cells.copy(), fold(missing)
    for column in columns:
        cells[column] = map_distinct(cells[column], lambda v: None if fold(v) == word else v)
    return replace(table, cells=cells)


def is_yes_no(cells: pd.Series) -> bool:
    """Whether every filled cell is a yes or a no."""
    return all(yes_or_no(cell) is not None for cell in cells.dropna().unique())


def read_yes_no(table: Table, column: int, fix: str = "") -> pd.Series:
    """A column as 1, 0 and missing."""
    cells = table[column]
    values = map_distinct(cells, yes_or_no)
    problem = "{} is not a yes or no (1/0, +1/-1, true/false, yes/no)"
    table.refuse(values.isna() & cells.notna(), column, problem + fix)
    if {"1", "0", "-1"} <= set(map(fold, cells.dropna().unique())):
        problem = "{} stands beside both 1 and 0, so pass --missing=-1 or --missing=0 for whichever"
        table.refuse(map_distinct(cells, fold) == "-1", column, f"{problem} means not answered")
    return values


def holds_sets(cells: pd.Series, source: str, options: ReadOptions) -> bool:
    """Whether a column that might hold classes holds sets of labels. Doubt is an error."""
    if options.layout == "sets" or options.separator:
        return True
    distinct = cells.dropna().unique()[: 10 * MAX_CLASSES]
    if options.layout == "long" or options.classes:
        return False
    # Bins such as "[0, 5]" are spelled like lists too, but all have the same length.
    lists = [split_set(cell, None) for cell in distinct if is_list(cell)]
    if any(len(names) != 2 or not looks_numeric(names[0]) for names in lists):
        return True
    if example := lists[0] if lists else find_joined_classes(distinct):
        raise InputError(
            f"{source} has answers such as {show(example)}: pass --layout sets (in a wide table, "
            "--separator) if that lists several labels, or --layout long (or --classes) if it is "
            "one class."
        )
    return False


def read_sets(cells: pd.Series, source: str, options: ReadOptions) -> pd.Series:
    """A column as tuples of labels. Blank cells stay missing."""
    known = set(map(fold, options.labels))
    distinct = [cell for cell in cells.dropna().unique() if fold(cell) not in known]
    found = [options.separator] if options.separator else separators_in(distinct)
    if len(found) > 1:
        raise InputError(
            f"{source} could separate labels by any of {show_all(found)}: "
            "name the right one with --separator."
        )
    separator = found[0] if found else None
    return map_distinct(
        cells, lambda cell: (cell,) if fold(cell) in known else split_set(cell, separator)
    )


def none_if_blank(sets: pd.Series) -> pd.Series:
    """Sets in which a blank cell means that no label applies."""
    values = sets.to_numpy(dtype=object, copy=True)
    values[sets.isna().to_numpy()] = object_array([()])
    return pd.Series(values, index=sets.index, dtype=object)
