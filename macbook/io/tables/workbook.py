"""Excel workbooks."""

import datetime
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.utils import range_boundaries

from macbook.errors import InputError, option
from macbook.io.limits import MAX_CELLS, MAX_TEXT_BYTES, check_limit
from macbook.io.reading import Reading
from macbook.io.tables.cells import as_text, fold, show_all
from macbook.io.tables.delimited import HEAD_LINES
from macbook.io.tables.files import parsing
from macbook.io.tables.headers import count_known


class WorkbookSheet:
    """One sheet as text: ``head`` holds its first rows, and :meth:`body` the rest.

    A cell merged downwards fills each of its rows. ``merged`` lists the (row, column) of the cells
    that are hidden under one merged across.
    """

    separator = None

    def __init__(self, path: Path, reading: Reading, named: Collection[str]) -> None:
        self.name = str(path)
        with _open(path, results=False) as book:
            title = self._choose(book, reading.for_file("sheet", path), named)
            if fold(title) == fold(reading.sheet):
                reading.use("sheet")
            self._rows, formulas = self._read(book[title])
            # openpyxl lists merged cells only if it holds the whole workbook in memory.
            with book[title]._get_source() as source:
                ranges = re.findall(rb'mergeCell ref="(\w+:\w+)"', source.read())
        if formulas:
            with _open(path, results=True) as book:
                self._rows, _ = self._read(book[title], formulas)
        width = max(map(len, self._rows), default=0)
        self._rows = [row + [None] * (width - len(row)) for row in self._rows]
        self.merged: list[tuple[int, int]] = []
        for left, top, right, bottom in (range_boundaries(span.decode()) for span in ranges):
            for row in self._rows[top:bottom] if left <= width else ():
                row[left - 1] = self._rows[top - 1][left - 1]
            self.merged += [(top, column) for column in range(left, min(right, width))]
        self.head = [[cell or "" for cell in row] for row in self._rows[:HEAD_LINES]]

    def body(self, start: int, numeric: Collection[int] = ()) -> pd.DataFrame:
        """The rows from position ``start`` on."""
        return pd.DataFrame(self._rows[start:], dtype=object)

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
        # A batch has one sheet, and is read beside a workbook for which the option was meant.
        if len(used) == 1 or len(tables) == 1:
            return (tables or used)[0]
        example = option("sheet", {self.name: used[0]})
        raise InputError(f"{self.name} has the sheets {show_all(used)}: choose, as in {example}.")

    def _read(
        self, page: Any, formulas: Collection[str] = ()
    ) -> tuple[list[list[str | None]], set[str]]:
        rows, found, width = [], set(), 0
        for row in page:
            for cell in row:
                if cell.data_type == "f":
                    found.add(cell.coordinate)
                is_void = cell.value is None and cell.data_type == "n"
                if is_void and getattr(cell, "coordinate", None) in formulas:
                    raise InputError(
                        f"{self.name}, cell {cell.coordinate}: this formula was never calculated, "
                        "so open and save the workbook, or store the cell as text."
                    )
            texts = [_text(cell) for cell in row]
            while texts and texts[-1] is None:
                texts.pop()
            rows.append(texts)
            width = max(width, len(texts))
            check_limit(len(rows) * width, MAX_CELLS, self.name, "cells")
        return rows, found


@contextmanager
def _open(path: Path, *, results: bool) -> Iterator[Any]:
    with parsing(path, "an xlsx workbook", MAX_TEXT_BYTES), warnings.catch_warnings():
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
    if isinstance(value, int | float) and value % 1 == 0 and set(cell.number_format or "") == {"0"}:
        return f"{int(value):0{len(cell.number_format)}d}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return as_text(value)
