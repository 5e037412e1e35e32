"""CSV and TSV files."""

from __future__ import annotations

import csv
import io
import re
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import pandas as pd

from macbook.errors import InputError
from macbook.io.cells import map_distinct, restore
from macbook.io.files import read_text
from macbook.io.headers import count_known
from macbook.io.limits import MAX_CELLS, MAX_COLUMNS, check_limit

# In order of preference: commas also turn up as decimal marks and in titles.
SEPARATORS = "\t;,|"
HEAD_LINES = 100


class DelimitedFile:
    """A text table: ``head`` holds its first rows, and :meth:`body` parses the rest."""

    def __init__(self, path: Path, encoding: str | None, named: Collection[str]) -> None:
        self.name = str(path)
        self._text = read_text(path, encoding)
        self._lines = [f"{line}\n" for line in self._text.split("\n", HEAD_LINES)[:HEAD_LINES]]
        heads = {separator: self._parse_head(separator) for separator in SEPARATORS}
        self.separator = max(heads, key=lambda separator: _fit(heads[separator][0], named))
        self.head, self._line_after = heads[self.separator]

    def _parse_head(self, separator: str) -> tuple[list[list[str]], list[int]]:
        rows, line_after = [], [0]
        reader = csv.reader(self._lines, delimiter=separator, skipinitialspace=True)
        # The csv module stops at a very long cell. The rows before it are enough to go by.
        with suppress(csv.Error):
            for row in reader:
                check_limit(len(row), MAX_COLUMNS, self.name, "columns")
                rows.append([restore(cell) or "" for cell in row])
                line_after.append(reader.line_num)
        return rows, line_after

    def body(self, start: int, numeric: Collection[int] = ()) -> pd.DataFrame:
        """The rows from position ``start`` on: text, but for ``numeric`` columns that parse."""
        text = self._text[sum(map(len, self._lines[: self._line_after[start]])) :]
        width = max(map(len, self.head)) + 1
        lines = text.count("\n") + (not text.endswith("\n"))
        check_limit(lines * (width - 1), MAX_CELLS, self.name, "cells")
        # Beside any other separator, a point may group thousands, which takes a closer look.
        parsed = set(numeric) if self.separator == "," else set()
        try:
            cells = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=self.separator,
                names=range(width),
                index_col=False,
                dtype={column: object for column in range(width) if column not in parsed},
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=not parsed,
            )
        except pd.errors.ParserError as error:
            raise self._explain(error, start) from error
        if len(cells) < lines:
            self._check_quotes(text, start)
        for column, values in cells.items():
            if values.dtype.kind == "O":
                cells[column] = map_distinct(values, restore)
        return cells

    def _check_quotes(self, text: str, start: int) -> None:
        """Tell a cell that spans lines from a stray quote that has swallowed other rows."""
        reader = csv.reader(
            io.StringIO(text), delimiter=self.separator, skipinitialspace=True, strict=True
        )
        try:
            deque(reader, maxlen=0)
        except csv.Error as error:
            raise InputError(
                f"{self.name} has a stray quotation mark, or an overlong quoted cell, at or above "
                f"line {reader.line_num + self._line_after[start]}."
            ) from error

    def _explain(self, error: Exception, start: int) -> InputError:
        if long_row := re.search(r"fields in line (\d+)", str(error)):
            return too_many_cells(self.name, start + int(long_row[1]))
        if open_quote := re.search(r"starting at row (\d+)", str(error)):
            row = start + int(open_quote[1]) + 1
            return InputError(f"{self.name}, row {row}: a quotation mark is never closed.")
        return InputError(f"{self.name} is not a table that can be parsed.")


def too_many_cells(file: str, row: int) -> InputError:
    """The error for a row that is longer than the header."""
    return InputError(
        f"{file}, row {row}: there are more cells than headers, so put quotation marks around any "
        "value that contains the separator."
    )


def _fit(rows: list[list[str]], named: Collection[str]) -> tuple[int, int, bool]:
    """How well a separator splits the first rows: known headers count first, then even rows."""
    known = [count_known(row, named) for row in rows]
    if not any(known):
        return 0, sum(len(row) > 1 for row in rows), False
    width = max(len(row) for row, count in zip(rows, known, strict=True) if count == max(known))
    return max(known) + (width > 1), sum(len(row) == width for row in rows), True
