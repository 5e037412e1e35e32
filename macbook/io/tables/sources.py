"""A user's table, from a file in any format or from a DataFrame, with its clutter removed."""

import re
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from macbook.errors import InputError
from macbook.io.limits import MAX_CELLS, check_limit
from macbook.io.reading import Reading
from macbook.io.tables.cells import (
    as_text,
    looks_numeric,
    map_distinct,
    object_array,
    tidy_name,
    trim,
)
from macbook.io.tables.delimited import TOO_MANY_CELLS, DelimitedFile
from macbook.io.tables.files import PathLike, existing_file, parsing, unpacked
from macbook.io.tables.headers import OPENERS, Rows, find_header, header_key
from macbook.io.tables.records import JSON_ENDINGS, as_records, from_records, load_json
from macbook.io.tables.table import Table
from macbook.io.tables.workbook import WORKBOOK_ENDINGS, WorkbookSheet

FOOTERS = ("Total", "TOTAL", "Totals", "Grand Total", "```")
UNREAD = (".xls", ".ods", ".numbers", ".pkl", ".pickle", ".zip", ".tar", ".feather")


def read_table(
    source: PathLike | pd.DataFrame,
    reading: Reading,
    *,
    starts_with_data: Callable[[Rows], bool] = lambda rows: False,
    numeric: bool = False,
    sheet: str | None = None,
) -> Table:
    """Read a CSV, TSV, xlsx, JSON or Parquet file, or a DataFrame.

    If no row holds a known header or one that the user named, ``starts_with_data`` judges from the
    first rows whether the file lacks a header; its columns are then named 1, 2, ... A file's cells
    are text, but with ``numeric`` those that cannot be ids may come as numbers, to save memory.
    ``sheet`` names one of several sheets that are all being read.
    """
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, "the DataFrame")
    path = existing_file(source)
    suffix, keys = unpacked(path).suffix.lower(), reading.named_headers
    if suffix in UNREAD:
        raise InputError(f"{path} is in a format that is not read: save it as CSV or xlsx.")
    if suffix in JSON_ENDINGS:
        return from_records(as_records(load_json(path, reading)), str(path))
    if suffix in (".parquet", ".pq"):
        return _read_parquet(path, numeric)
    file: WorkbookSheet | DelimitedFile
    if suffix in WORKBOOK_ENDINGS:
        file = WorkbookSheet(path, reading, sheet)
    else:
        file = DelimitedFile(path, reading.encoding_of(path), keys)
    if not any(map(any, file.head)):
        beyond = f", or has no table in its first {len(file.head)} rows" * (len(file.head) > 1)
        raise InputError(f"{file.name} is empty{beyond}.")

    first, recognised = find_header(file.head, keys)
    has_header = recognised or not starts_with_data([row for row in file.head[first:] if any(row)])
    header = [_tidy_header(cell) for cell in file.head[first]] if has_header else []
    ids = OPENERS | keys | {""}
    numbers = [at for at, name in enumerate(header) if at and header_key(name) not in ids]
    start = first + has_header
    cells = file.body(start, numbers if numeric else ())
    cells = cells.reindex(columns=range(max(len(header), cells.shape[1])))
    cells.index = pd.RangeIndex(start + 1, start + 1 + len(cells))

    if (
        has_header
        and file.separator
        and (extra := cells.iloc[:, len(header) :].notna()).any(axis=None)
    ):
        raise InputError(TOO_MANY_CELLS.format(file.name, extra.any(axis=1).idxmax()))
    cells, headers = _drop_blanks(cells, header)
    for row, column in file.merged:
        is_remark = row != start and (row not in cells.index or cells.loc[row].count() < 2)
        if column in headers and not is_remark:
            raise InputError(
                f"{file.name}, row {row}: unmerge the merged cells, and fill in each one."
            )
    # Files that were pasted together keep each one's header.
    repeats = cells.index if recognised else cells.index[:0]
    for column, name in headers.items():
        if name != "" and len(repeats):
            repeats = repeats[cells.loc[repeats, column].to_numpy() == name]
    cells = cells.drop(repeats) if len(repeats) else cells
    if not has_header:
        headers = {column: str(column - min(headers) + 1) for column in headers}
    if any(map(any, file.head[:first])):
        reading.notes.append(f"{file.name}: the text above row {first + 1} was taken for a title.")
    if len(cells) and _is_footer(cells.iloc[-1].dropna().tolist()):
        reading.notes.append(f"{file.name}: row {cells.index[-1]} was taken for a footer.")
        cells = cells.iloc[:-1]
    return Table(file.name, headers, cells, has_header, file.separator)


def as_directed(table: Table, reading: Reading) -> Table:
    """The table less the columns to ignore, and with the columns that name a task joined."""
    for name in reading.ignore_columns:
        if columns := table.matching({header_key(name)} - {""}):
            reading.used.add(("ignore_columns", name))
            table = table.without(columns)
    # A tool puts a prefix, such as INPUT: or data., before the user's own headers.
    bare = {header_key(re.split("[.:]", str(h), maxsplit=1)[-1]): h for h in table.headers.values()}
    parts = [
        column
        for name in reading.task_parts
        if (column := table.named(name)) is not None
        or (column := table.named(bare.get(header_key(name), name))) is not None
    ]
    if parts and len(parts) == len(reading.task_parts):
        reading.use("task_column")
        return table.with_task_of(parts)
    return table


def _read_parquet(path: Path, numeric: bool) -> Table:
    if not find_spec("pyarrow"):
        raise InputError(f"Reading {path} needs `pip install pyarrow`.")
    from pyarrow.parquet import read_metadata

    with parsing(path, "a Parquet file"):
        size = read_metadata(path)
        check_limit(size.num_rows * size.num_columns, MAX_CELLS, str(path), "cells")
        table = _from_frame(pd.read_parquet(path, dtype_backend="numpy_nullable"), str(path))
    for column, values in table.cells.items():
        if not (numeric and values.dtype.kind == "f"):
            table.cells[column] = map_distinct(
                values, lambda v: v if type(v) is tuple else as_text(v)
            )
    return table


def _tidy_header(header: Any) -> Any:
    """pandas calls a column ``Unnamed: 0`` when its header was blank."""
    if isinstance(header, str):
        return "" if re.fullmatch(r"(?i)Unnamed: [\d.]+", header) else tidy_name(header) or ""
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


def _from_frame(frame: pd.DataFrame, name: str) -> Table:
    header = [_tidy_header(column) for column in frame.columns]
    cells = frame.reset_index(drop=True).set_axis(range(len(header)), axis=1)
    # Ids may be in the index. One that only counts rows is kept too, under a blank header.
    for level, title in reversed(list(enumerate(frame.index.names))):
        if title is None or title not in header:
            cells.insert(0, -1 - level, frame.index.get_level_values(level))
            header.insert(0, _tidy_header(title))
    cells = cells.set_axis(range(len(header)), axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    for column, values in cells.items():
        if values.dtype == object and pd.api.types.infer_dtype(values).startswith("mixed"):
            values = pd.Series(object_array([*map(_hashable, values)]), values.index, dtype=object)
        if values.dtype.kind == "O":
            cells[column] = map_distinct(values, trim)
    return Table(name, dict(enumerate(header)), cells)


def _hashable(cell: Any) -> Any:
    if isinstance(cell, list | set | frozenset | np.ndarray) and all(map(np.isscalar, cell)):
        return tuple(cell)
    return as_text(cell) if isinstance(cell, list | dict | np.ndarray) else cell
