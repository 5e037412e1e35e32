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
from macbook.io.tables.cells import as_text, fold, show, show_all
from macbook.io.tables.delimited import HEAD_LINES
from macbook.io.tables.files import parsing
from macbook.io.tables.headers import count_known, find_header, header_key, headers_of

WORKBOOK_ENDINGS = (".xlsx", ".xlsm")
# A workbook spells a carriage return, or an underscore that would start such a code, as _xHHHH_.
# Other codes are left alone, since many programs write a name such as tile_x0100_y0200 as it is.
ESCAPED = re.compile("_x(000A|000D|005F)_")


class WorkbookSheet:
    """One sheet as text: ``head`` holds its first rows, and :meth:`body` the rest.

    A cell merged downwards fills each of its rows. ``merged`` lists the (row, column) of the cells
    that are hidden under one merged across.
    """

    separator = None

    def __init__(self, path: Path, reading: Reading, title: str | None = None) -> None:
        self.name = str(path) if title is None else f"{path} (sheet {show(title)})"
        with _open(path, results=False) as book:
            title = title or _choose(book, path, reading)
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


def sheets_of_coders(path: Path, reading: Reading) -> list[str]:
    """The sheets of a workbook that has one for each worker, unless the user has chosen a sheet."""
    if reading.for_file("sheet", path) is not None:
        return []
    with _open(path, results=False) as book:
        headers = _headers(book, reading)
    alike = _alike(headers)
    if alike and (others := [title for title in headers if title not in alike]):
        reading.notes.append(f"{path}: left out the sheets {show_all(others)}, with other headers.")
    return alike


def _choose(book: Any, path: Path, reading: Reading) -> str:
    """The sheet that the user named, or else the only one that holds a table."""
    sheet = reading.for_file("sheet", path)
    for title in book.sheetnames:
        if sheet is not None and fold(title) == fold(sheet):
            return title
    headers = _headers(book, reading)
    tables = [title for title, row in headers.items() if count_known(row, reading.named_headers)]
    # A batch has one sheet, and is read beside a workbook for which the option was meant.
    if len(headers) <= 1 or len(tables) == 1:
        return [*tables, *headers, *book.sheetnames][0]
    fix = f"choose one, as in {option('sheet', {str(path): next(iter(headers))})}"
    if _alike(headers) and not reading.worker_from_file:
        fix = f"pass {option('worker_from_file', True)} if each is one worker's, or {fix}"
    raise InputError(f"{path} has the sheets {show_all(headers)}: {fix}.")


def _headers(book: Any, reading: Reading) -> dict[str, list[str]]:
    """The header of each visible sheet that is not empty."""
    heads = {
        page.title: [[_text(cell) or "" for cell in row] for row in islice(page, HEAD_LINES)]
        for page in book.worksheets
        if page.sheet_state == "visible"
    }
    return {
        title: rows[find_header(rows, reading.named_headers)[0]]
        for title, rows in heads.items()
        if any(map(any, rows))
    }


def _alike(headers: dict[str, list[str]]) -> list[str]:
    """The sheets that name no worker and are laid out alike, if there are several.

    A coder may have added a column or renamed that of the answers, and is not dropped for it.
    """
    keys = {title: frozenset(map(header_key, row)) - {""} for title, row in headers.items()}
    keys = {title: own for title, own in keys.items() if not own & headers_of("worker")}
    usual = max(keys.values(), key=[*keys.values()].count, default=frozenset())
    answers = headers_of("label", "labels", "answer")
    alike = [t for t, own in keys.items() if own == usual or len(own & usual) > 1 or own & answers]
    return alike if sum(bool(keys[title] & usual) for title in alike) > 1 else []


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
    if isinstance(value, str):
        value = ESCAPED.sub(lambda code: chr(int(code[1], 16)), value)
    return as_text(value)
