"""CSV and TSV files."""

import csv
import re
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pandas as pd

from macbook.errors import InputError
from macbook.io.limits import MAX_ANSWERS, MAX_CELLS, MAX_COLUMNS, MAX_TEXT_BYTES, check_limit
from macbook.io.tables.cells import map_distinct, restore
from macbook.io.tables.files import open_text, read_blocks
from macbook.io.tables.headers import count_known

# In order of preference: commas also turn up as decimal marks and in titles.
SEPARATORS = "\t;,|"
HEAD_LINES = 100
TOO_MANY_CELLS = (
    "{}, row {}: there are more cells than headers, so put quotation marks around any value that "
    "contains the separator."
)


class DelimitedFile:
    """A text table: ``head`` holds its first rows, and :meth:`body` parses the rest."""

    merged: Collection[tuple[int, int]] = ()

    def __init__(self, path: Path, encoding: str | None, named: Collection[str]) -> None:
        self.name, self._source, self._n_lines = str(path), (path, encoding), 0
        block = "\n"
        for block in read_blocks(path, encoding, MAX_TEXT_BYTES):
            self._n_lines += block.count("\n")
        self._n_lines += not block.endswith("\n")
        with open_text(path, encoding) as text:
            lines = list(islice(text, HEAD_LINES))
        if re.match(r'\s*(\[\s*)?\{\s*"', "".join(lines)):
            raise InputError(f"{path} holds JSON: end its name in .json, or for JSON lines .jsonl.")
        heads = {separator: self._parse_head(lines, separator) for separator in SEPARATORS}
        self.separator = max(heads, key=lambda separator: _fit(heads[separator][0], named))
        self.head, self._line_after = heads[self.separator]

    def _parse_head(self, lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
        rows, line_after = [], [0]
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        # The csv module stops at a very long cell. The rows before it are enough to go by.
        with suppress(csv.Error):
            for row in reader:
                check_limit(len(row), MAX_COLUMNS, self.name, "columns")
                rows.append([restore(cell) or "" for cell in row])
                line_after.append(reader.line_num)
        return rows, line_after

    def body(self, start: int, numeric: Collection[int] = ()) -> pd.DataFrame:
        """The rows from position ``start`` on: text, but for ``numeric`` columns that parse."""
        width, above = max(map(len, self.head)) + 1, self._line_after[start]
        check_limit(self._n_lines - above, MAX_ANSWERS, self.name, "lines")
        check_limit((self._n_lines - above) * (width - 1), MAX_CELLS, self.name, "cells")
        # Beside any other separator, a point may group thousands, which takes a closer look.
        parsed = set(numeric) if self.separator == "," else set()
        with open_text(*self._source, newline="") as text:
            deque(islice(text, above), maxlen=0)
            try:
                cells = pd.read_csv(
                    text,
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
                raise InputError(self._explain(error, start)) from error
        if len(cells) < self._n_lines - above:
            self._check_quotes(above)
        for column, values in cells.items():
            if values.dtype.kind == "O":
                cells[column] = map_distinct(values, restore)
        return cells

    def _check_quotes(self, above: int) -> None:
        """Tell a cell that spans lines from a stray quote that has swallowed other rows."""
        with open_text(*self._source) as text:
            lines = islice(text, above, None)
            reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
            try:
                deque(reader, maxlen=0)
            except csv.Error as error:
                raise InputError(
                    f"{self.name} has a stray quotation mark, or an overlong quoted cell, at or "
                    f"above line {reader.line_num + above}."
                ) from error

    def _explain(self, error: Exception, start: int) -> str:
        if long_row := re.search(r"fields in line (\d+)", str(error)):
            return TOO_MANY_CELLS.format(self.name, start + int(long_row[1]))
        if quote := re.search(r"starting at row (\d+)", str(error)):
            return (
                f"{self.name}, row {start + int(quote[1]) + 1}: a quotation mark is never closed."
            )
        return f"{self.name} is not a table that can be parsed."


def _fit(rows: list[list[str]], named: Collection[str]) -> tuple[int, int, bool]:
    """How well a separator splits the first rows: known headers count first, then even rows."""
    known = [count_known(row, named) for row in rows]
    if not any(known):
        return 0, sum(len(row) > 1 for row in rows), False
    width = max(len(row) for row, count in zip(rows, known, strict=True) if count == max(known))
    return max(known) + (width > 1), sum(len(row) == width for row in rows), True
