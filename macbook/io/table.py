"""A user's table, from a file or a DataFrame, with its clutter removed."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from macbook.errors import InputError
from macbook.io.cells import (
    looks_like_ids,
    looks_numeric,
    map_distinct,
    object_array,
    show,
    show_all,
    trim,
)
from macbook.io.delimited import DelimitedFile, too_many_cells
from macbook.io.files import PathLike, existing_file
from macbook.io.headers import KNOWN, NAMES, OPENERS, Rows, find_header, header_key
from macbook.io.workbook import WorkbookSheet

WORKBOOKS = (".xlsx", ".xlsm")
FOOTERS = ("Total", "TOTAL", "Totals", "Grand Total", "```")
UNREAD = (".xls", ".ods", ".numbers", ".parquet", ".pkl", ".pickle", ".zip", ".gz")


@dataclass(frozen=True)
class Table:
    """Cells under headers, each of which a message can point to.

    ``cells`` is indexed by row number, as a spreadsheet shows it, and by column position, which is
    the key of ``headers``. Blank cells are missing values, and a blank header is ``""``.
    """

    name: str
    headers: dict[int, Any]
    cells: pd.DataFrame
    has_header: bool = True
    separator: str | None = None
    notes: tuple[str, ...] = ()

    def __getitem__(self, column: int) -> pd.Series:
        return self.cells[column]

    def named(self, name: Any) -> int | None:
        """The column with this header, preferring the exact spelling."""
        exact = [column for column, header in self.headers.items() if str(header) == str(name)]
        return self._only(exact or self.matching({header_key(name)} - {""}), "rename one")

    def find(self, role: str, name: str | None = None, flag: str = "") -> int | None:
        """The column that the user named for a role, or else the one whose header says so."""
        if name is not None and (column := self.named(name)) is not None:
            return column
        groups = [columns for group in NAMES[role] if (columns := self.matching(group))]
        # An export may carry a batch's empty `worker` column beside its own `annotator`.
        used = [columns for columns in groups if self.cells[columns].notna().any(axis=None)]
        flag = flag or f"--{role.rstrip('s')}-column"
        return self._only((used or groups or [[]])[0], f"choose one with {flag}, or rename one")

    def find_ids(self, name: str | None, flag: str) -> int:
        """The column of task ids: by its header, or else a first column of text or with no name."""
        if (column := self.find("task", name, flag)) is not None:
            return column
        first = list(self.headers)[:2]
        is_index = bool(first) and self.headers[first[0]] == ""
        for column in first if is_index else first[:1]:
            if looks_like_ids(self[column]) and header_key(self.headers[column]) not in KNOWN:
                return column
        if is_index:
            return first[0]
        raise self.lacks("task id", f"name it with {flag}, or head it 'task'")

    def matching(self, keys: Collection[str]) -> list[int]:
        """The columns whose headers reduce to one of ``keys``."""
        return [column for column, header in self.headers.items() if header_key(header) in keys]

    def _only(self, columns: list[int], fix: str) -> int | None:
        if len(columns) > 1:
            headers = show_all(self.headers[column] for column in columns)
            raise InputError(f"{self.name} has the rival columns {headers}: {fix}.")
        return columns[0] if columns else None

    def others(self, *used: int | None) -> list[int]:
        """The columns other than ``used``."""
        return [column for column in self.headers if column not in used]

    def without(self, names: Iterable[str]) -> Table:
        """The table without the columns of these names."""
        keys = set(map(header_key, names)) - {""}
        kept = self.others(*self.matching(keys))
        headers = {column: self.headers[column] for column in kept}
        return replace(self, headers=headers, cells=self.cells[kept]) if keys else self

    def with_column(self, column: int, values: pd.Series) -> Table:
        """The table with other values in one column."""
        cells = self.cells.copy(deep=False)
        cells[column] = values
        return replace(self, cells=cells)

    def title(self, column: int) -> str:
        """How a message refers to a column."""
        header = self.headers[column]
        return show(header) if self.has_header and header != "" else str(column + 1)

    def refuse(self, bad: pd.Series, column: int, problem: str) -> None:
        """Raise for the first row that ``bad`` marks. ``{}`` in ``problem`` stands for its cell."""
        if bad.any():
            row = bad.idxmax()
            problem = problem.replace("{}", show(self.cells.at[row, column]), 1)
            raise InputError(f"{self.name}, row {row}, column {self.title(column)}: {problem}.")

    def lacks(self, what: str, fix: str) -> InputError:
        """The error for a column that cannot be found."""
        headers = show_all(self.headers.values())
        return InputError(f"{self.name} has no {what} among its columns ({headers}): {fix}.")


def read_table(
    source: PathLike | pd.DataFrame,
    *,
    named: Iterable[str | None] = (),
    sheet: str | None = None,
    encoding: str | None = None,
    starts_with_data: Callable[[Rows], bool] = lambda rows: False,
    numeric: bool = False,
) -> Table:
    """Read a CSV, TSV or xlsx file, or a DataFrame.

    ``named`` lists headers that the user has mentioned. If no row holds such a name or a known
    one, ``starts_with_data`` judges from the first rows whether the file lacks a header; its
    columns are then named 1, 2, ... Cells stay text, but with ``numeric`` those that cannot be ids
    may come as numbers, which saves time and memory.
    """
    if isinstance(source, pd.DataFrame):
        return _from_frame(source)
    path = existing_file(source)
    if path.suffix.lower() in UNREAD:
        raise InputError(f"{path} is in a format that is not read: save it as CSV or xlsx.")
    keys = {header_key(name) for name in named if name is not None and not str(name).isdigit()}
    keys.discard("")
    file: WorkbookSheet | DelimitedFile
    if path.suffix.lower() in WORKBOOKS:
        file = WorkbookSheet(path, sheet, keys)
    else:
        file = DelimitedFile(path, encoding, keys)
    if not any(map(any, file.head)):
        raise InputError(f"{path} is empty, or has no table in its first {len(file.head)} rows.")

    first, recognised = find_header(file.head, keys)
    has_header = recognised or not starts_with_data([row for row in file.head[first:] if any(row)])
    header = [_tidy_header(cell) for cell in file.head[first]] if has_header else []
    ids = OPENERS | keys | {""}
    numbers = [at for at, name in enumerate(header) if at and header_key(name) not in ids]
    start = first + has_header
    cells = file.body(start, numbers if numeric else ())
    cells = cells.reindex(columns=range(max(len(header), cells.shape[1])))
    cells.index = pd.RangeIndex(start + 1, start + 1 + len(cells))

    if has_header and file.separator:
        overflow = cells.iloc[:, len(header) :].notna().any(axis=1)
        if overflow.any():
            raise too_many_cells(file.name, overflow.idxmax())
    cells, headers = _drop_blanks(cells, header)
    if recognised:
        cells = _drop_repeated_headers(cells, headers)
    if not has_header:
        headers = {column: str(column - min(headers) + 1) for column in headers}
    notes: tuple[str, ...] = ()
    if any(map(any, file.head[:first])):
        notes += (f"{path}: the text above row {first + 1} was taken for a title.",)
    if len(cells) and _is_footer(cells.iloc[-1].dropna().tolist()):
        notes += (f"{path}: row {cells.index[-1]} was taken for a footer.",)
        cells = cells.iloc[:-1]
    return Table(file.name, headers, cells, has_header, file.separator, notes)


def _tidy_header(header: Any) -> Any:
    """pandas calls a column ``Unnamed: 0`` when its header was blank."""
    if isinstance(header, str):
        return "" if re.fullmatch(r"Unnamed: \d+", header) else trim(header) or ""
    return "" if header is None else header


def _is_footer(row: list[Any]) -> bool:
    """A row of totals, or the fence that closes a table copied from a chat."""
    return str(row[0]).rstrip(":") in FOOTERS and all(map(looks_numeric, row[1:]))


def _drop_blanks(cells: pd.DataFrame, header: list[Any]) -> tuple[pd.DataFrame, dict[int, Any]]:
    filled = cells.notna().to_numpy(dtype=bool)
    names = header + [""] * (cells.shape[1] - len(header))
    used = filled.any(axis=0)
    headers = {column: name for column, name in enumerate(names) if name != "" or used[column]}
    return cells.loc[filled.any(axis=1), list(headers)], headers


def _drop_repeated_headers(cells: pd.DataFrame, headers: dict[int, Any]) -> pd.DataFrame:
    """Files that were pasted together keep each one's header."""
    repeats = cells.index
    for column, header in headers.items():
        if header != "" and len(repeats):
            repeats = repeats[cells.loc[repeats, column].to_numpy() == header]
    return cells.drop(repeats) if len(repeats) else cells


def _from_frame(frame: pd.DataFrame) -> Table:
    header = [_tidy_header(name) for name in frame.columns]
    cells = frame.reset_index(drop=True).set_axis(range(len(header)), axis=1)
    # Ids may be in the index. One that only counts rows is kept too, under a blank header.
    for level, name in reversed(list(enumerate(frame.index.names))):
        if name is None or name not in header:
            cells.insert(0, -1 - level, frame.index.get_level_values(level))
            header.insert(0, _tidy_header(name))
    cells = cells.set_axis(range(len(header)), axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    for column, values in cells.items():
        if values.dtype.kind == "O":
            cells[column] = map_distinct(_hashable(values), trim)
    return Table("the DataFrame", dict(enumerate(header)), cells)


def _hashable(values: pd.Series) -> pd.Series:
    if values.dtype != object or pd.api.types.infer_dtype(values) not in ("mixed", "mixed-integer"):
        return values
    collections = (list, set, frozenset, np.ndarray)
    cells = [
        tuple(cell) if isinstance(cell, collections) else str(cell) if type(cell) is dict else cell
        for cell in values
    ]
    return pd.Series(object_array(cells), index=values.index, dtype=object)
