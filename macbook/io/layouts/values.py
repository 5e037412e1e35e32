"""Columns of answers: blanks, yes or no, and a column for each label."""

from collections import Counter

import numpy as np
import pandas as pd

from macbook.errors import option
from macbook.io.layouts.sets import is_nested
from macbook.io.limits import MAX_ANSWERS, check_limit
from macbook.io.reading import Reading
from macbook.io.tables.cells import (
    fold,
    looks_like_text,
    looks_numeric,
    map_distinct,
    object_array,
    yes_or_no,
)
from macbook.io.tables.headers import REMARKS
from macbook.io.tables.table import Table


def blank_out(table: Table, columns: list[int], reading: Reading) -> Table:
    """The table with the user's words for "no answer" removed from ``columns``."""
    words = set(map(fold, reading.use("missing")))
    for column in columns if words else ():
        cells = map_distinct(table[column], lambda cell: None if fold(cell) in words else cell)
        table = table.with_column(column, cells)
    return table


def refuse_nested(table: Table, column: int) -> None:
    """Refuse a column of answers that holds JSON, each spelling of which would become a class."""
    if nested := [cell for cell in table[column].unique()[:1000] if is_nested(cell)]:
        problem = "the cell holds JSON, {}, so first extract the class or labels from it"
        table.refuse(table[column].isin(nested), column, problem)


def is_foreign(values: set[str], spread: Counter[str]) -> bool:
    """Whether few of a column's ``values`` turn up in other columns, which ``spread`` counts."""
    shared = sum(spread[value] > 1 for value in values)
    return shared < len(values) / 4 and len(spread) > len(values)


def is_yes_no(cells: pd.Series, share: float = 1.0) -> bool:
    """Whether at least a ``share`` of the filled cells are a yes or a no."""
    counts = cells.value_counts()
    return (
        sum(n for cell, n in counts.items() if yes_or_no(cell) is not None) >= share * counts.sum()
    )


def read_label_answers(table: Table, column: int, reading: Reading, fix: str = "") -> pd.Series:
    """What was said of a label: a grade as typed if ratings are being read, or else 1 or 0."""
    return table[column] if reading.ratings else read_yes_no(table, column, fix)


def is_label_answers(cells: pd.Series, reading: Reading, share: float = 0.5) -> bool:
    """Whether at least a ``share`` of the filled cells could be said of a label."""
    if not reading.ratings:
        return is_yes_no(cells, share)
    grades, counts = set(map(fold, reading.classes)), cells.value_counts()
    fits = [
        fold(c) in grades or looks_numeric(str(c)) or yes_or_no(c) is not None for c in counts.index
    ]
    return bool(counts[np.array(fits, dtype=bool)].sum() >= share * counts.sum())


def read_yes_no(table: Table, column: int, fix: str = "") -> pd.Series:
    """A column as 1, 0 and missing."""
    cells = table[column]
    values = map_distinct(cells, yes_or_no)
    if (bad := values.isna() & cells.notna()).any():
        stranger = cells[bad.to_numpy()].iloc[0]
        mend = f", so mend it, or pass {option('missing', str(stranger))} if it means no answer"
        if looks_numeric(stranger):
            mend = f"; for ratings of each label, pass {option('method', 'ordinal')}"
        problem = "{} is not a yes or no (1/0, +1/-1, true/false, yes/no)"
        table.refuse(bad, column, problem + (fix or mend))
    if {"1", "0", "-1"} <= set(map(fold, cells.dropna().unique())):
        fix = f"pass {option('missing', '-1')} or {option('missing', '0')} for no answer"
        problem = f"{{}} stands beside both 1 and 0, so {fix}"
        table.refuse(map_distinct(cells, fold) == "-1", column, problem)
    return values


def label_columns(table: Table, reading: Reading, *used: int | None) -> list[int]:
    """The named columns other than ``used`` and texts, if they hold yes or no, but for a slip."""
    unused = table.others(*used, *table.matching(REMARKS))
    columns = [c for c in unused if table.headers[c] != "" and not _is_shown(table[c])]
    return columns if all(is_label_answers(table[column], reading) for column in columns) else []


def _is_shown(cells: pd.Series) -> bool:
    """Whether a column holds what the tasks showed, which stands once for each of their workers."""
    return looks_like_text(cells.drop_duplicates())


def melt_yes_no(
    table: Table, columns: list[int], rows: pd.DataFrame, role: str, reading: Reading
) -> pd.DataFrame:
    """``rows`` once for each filled cell of ``columns``, whose headers play a ``role``."""
    check_limit(int(table.cells[columns].count().sum()), MAX_ANSWERS, table.name, "answers")
    return pd.concat(
        rows.assign(
            **{role: table.headers[column]}, value=read_label_answers(table, column, reading)
        )[table[column].notna()]
        for column in columns
    )


def is_only_ticks(table: Table, columns: list[int], values: pd.Series) -> bool:
    """Whether ``columns`` hold blanks and yes but never no, so that a blank may mean no."""
    return len(values) > 0 and (values == 1).all() and table.cells[columns].isna().any(axis=None)


def none_if_blank(sets: pd.Series) -> pd.Series:
    """Sets in which a blank cell means that no label applies."""
    values = sets.to_numpy(dtype=object, copy=True)
    values[sets.isna().to_numpy()] = object_array([()])
    return pd.Series(values, index=sets.index, dtype=object)
