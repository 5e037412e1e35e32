"""Excel workbooks."""

from __future__ import annotations

import datetime
import warnings
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd

from macbook.errors import InputError
from macbook.io.cells import fold, show_all, trim
from macbook.io.delimited import HEAD_LINES
from macbook.io.files import parsing
from macbook.io.headers import count_known
from macbook.io.limits import MAX_CELLS, check_limit


class WorkbookSheet:
    """One sheet as text: ``head`` holds its first rows, and :meth:`body` the rest."""

    separator = None

    def __init__(self, path: Path, sheet: str | None, named: Collection[str]) -> None:
        self.name = str(path)
        with _open(path, results=False) as book:
            title = self._choose(book, sheet, named)
            self._rows, formulas = self._read(book[title])
        if formulas:
            with _open(path, results=True) as book:
                self._rows, _ = self._read(book[title], formulas)
        self.head = [[cell or "" for cell in row] for row in self._rows[:HEAD_LINES]]

    def body(self, start: int, numeric: Collection[int] = ()) -> pd.DataFrame:
        """The rows from position ``start`` on."""
        width = max(map(len, self._rows))
        padded = [row + [None] * (width - len(row)) for row in self._rows[start:]]
        return pd.DataFrame(padded, dtype=object)

    def _choose(self, book: Any, sheet: str | None, named: Collection[str]) -> str:
        for title in book.sheetnames:
            if sheet is not None and fold(title) == fold(sheet):
                return title
        heads = {
            page.title: [[_text(cell) or "" for cell in row] for row in islice(page, HEAD_LINES)]
            for page in book.worksheets
            if page.sheet_state == "visible"
        }
        used = [title for title, rows in heads.items() if any(map(any, rows))] or list(heads)[:1]
        tables = [title for title in used if any(count_known(row, named) for row in heads[title])]
        # A batch has one sheet, and is read beside a workbook for which --sheet was meant.
        if len(used) == 1 or (len(tables) == 1 and sheet is None):
            return (tables or used)[0]
        raise InputError(f"{self.name} has the sheets {show_all(used)}: choose one with --sheet.")

    def _read(
        self, page: Any, formulas: Collection[str] = ()
    ) -> tuple[list[list[str | None]], set[str]]:
        rows, found, width = [], set(), 0
        for row in page:
            for cell in row:
                if cell.data_type == "f":
                    found.add(cell.coordinate)
                elif cell.value is None and cell.data_type == "n" and formulas:
                    self._check_calculated(cell, formulas)
            texts = [_text(cell) for cell in row]
            while texts and texts[-1] is None:
                texts.pop()
            rows.append(texts)
            width = max(width, len(texts))
            check_limit(len(rows) * width, MAX_CELLS, self.name, "cells")
        return rows, found

    def _check_calculated(self, cell: Any, formulas: Collection[str]) -> None:
        if getattr(cell, "coordinate", None) in formulas:
            raise InputError(
                f"{self.name}, cell {cell.coordinate}: this formula was never calculated, so open "
                "and save the workbook, or store the cell as text."
            )


@contextmanager
def _open(path: Path, *, results: bool) -> Iterator[Any]:
    with parsing(path, "an xlsx workbook"), warnings.catch_warnings():
        # openpyxl warns of styles and drop-down lists that it would lose on saving.
        warnings.simplefilter("ignore", UserWarning)
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=results)) as book:
            for page in book.worksheets:
                # Some programs state a sheet's size wrongly, which would cut rows off.
                page.reset_dimensions()
            yield book


def _text(cell: Any) -> str | None:
    """A cell as its sheet shows it."""
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        padded = set(cell.number_format or "") == {"0"}
        return f"{int(value):0{len(cell.number_format) if padded else 1}d}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return None if value is None else trim(str(value))
