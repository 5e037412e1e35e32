"""Columns of numbers, with either decimal mark."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from macbook.arrays import Floats
from macbook.errors import InputError, option
from macbook.io.tables.cells import looks_numeric, show
from macbook.io.tables.headers import Rows
from macbook.io.tables.table import Table


def _number_pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group} '’\u00a0\u202f]\d{{3}})+)"
    return re.compile(rf"[+\-−]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?")


PATTERNS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def read_numbers(
    table: Table,
    columns: list[int],
    *,
    decimal: str | None = None,
    blank: float | None = None,
    fix: str = "",
) -> Floats:
    """Finite numbers, shape (n_rows, len(columns)). Blank cells are ``blank``, or else an error."""
    if decimal not in (None, *PATTERNS):
        raise InputError(f"The decimal mark is '.' or ',', not {decimal!r}.")
    cells = table.cells[columns]
    numbers = None
    if decimal == "." or (decimal is None and table.separator != ";"):
        with suppress(ValueError, TypeError):
            numbers = cells.to_numpy(dtype=float, na_value=np.nan, copy=True)
    if numbers is None:
        codes, distinct = pd.factorize(cells.to_numpy(dtype=object).ravel())
        mark = decimal or _find_decimal_mark(table, [v for v in distinct if isinstance(v, str)])
        parsed = np.array([*(_parse(cell, mark) for cell in distinct), np.nan])
        numbers = parsed[codes].reshape(cells.shape)

    for position in np.flatnonzero(~np.isfinite(numbers).all(axis=0)):
        column, is_blank = columns[position], cells.iloc[:, position].isna()
        bad = ~np.isfinite(numbers[:, position]) & ~is_blank
        table.refuse(bad, column, "{} is not a finite number" + fix)
        if blank is None:
            table.refuse(is_blank, column, "the cell is blank or NaN, but must hold a number")
        numbers[is_blank, position] = blank
    return numbers


def _find_decimal_mark(table: Table, texts: list[str]) -> str:
    """The mark that most cells demand. ``1.234`` and ``1,234`` can be read either way."""
    votes, doubtful = {".": 0, ",": 0}, None
    for text in texts:
        fits = [mark for mark, pattern in PATTERNS.items() if pattern.fullmatch(text)]
        if len(fits) == 1:
            votes[fits[0]] += 1
        elif fits and ("," in text or ("." in text and table.separator == ";")):
            doubtful = text
    if doubtful and not any(votes.values()):
        raise InputError(
            f"{table.name} has numbers such as {show(doubtful)}, whose mark may be decimal or may "
            f"group thousands: name the decimal mark with {option('decimal')}."
        )
    return max(votes, key=votes.__getitem__)


def _parse(cell: Any, mark: str) -> float:
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, int | float | np.number | np.bool_) else np.nan
    cell = cell.strip()
    if cell.casefold() in ("true", "false"):
        return float(cell.casefold() == "true")
    if not PATTERNS[mark].fullmatch(cell):
        return np.nan
    return float(re.sub(rf"[^\d{mark}eE+-]", "", cell.replace("−", "-")).replace(",", "."))


def is_row_of_numbers(rows: Rows) -> bool:
    """Whether a table starts with data. Headers that count 0, 1, 2, ... are still headers."""
    cells = [cell for cell in rows[0][1:] if cell]
    if not cells or not all(map(looks_numeric, cells)):
        return False
    counts = [[str(start + step) for step in range(len(cells))] for start in (0, 1)]
    return cells not in counts or (len(cells) < 3 and bool(rows[0][0]))
