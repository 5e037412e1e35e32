"""Result tables out, and the guard against overwriting what a user would miss."""

import csv
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pandas as pd
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils import get_column_letter

from macbook.errors import InputError
from macbook.io.drafts import draft_folder
from macbook.io.limits import check_limit
from macbook.io.reading import is_path
from macbook.io.swap import blaming, swap
from macbook.io.tables.cells import defuse, map_distinct, show
from macbook.io.tables.files import PathLike

SEPARATORS = {".csv": ",", ".tsv": "\t"}
TEXT_FORMAT = "@"
SHEET_ROWS, CELL_CHARACTERS = 1_048_575, 32_767

Writer = Callable[[Path], object]
"""A function that writes one file to the path that it is given."""


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a draft path with the same file name; on success the draft replaces ``path``.

    A crash leaves the old file or the new one. The new one keeps the old one's permissions. A
    second writer of the same file waits for the first.
    """
    target = _followed(path)
    with blaming(path), draft_folder(target) as folder:
        draft = folder / Path(path).name
        yield draft
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)


def write_together(writers: Mapping[Path, Writer], check: Callable[[], object]) -> None:
    """Write a file and its companions in the same folder, all of them or none.

    ``check`` is called just before they replace the old ones, and may refuse by raising an error.
    """
    first = next(iter(writers))
    with blaming(first), draft_folder(_followed(first)) as folder:
        drafts = {
            _followed(path): write_draft(writer, folder / path.name, path)
            for path, writer in writers.items()
        }
        check()
        swap(drafts, folder)


def write_draft(writer: Writer, draft: Path, target: Path) -> Path:
    """Write and return ``draft``. An error names ``target``, which is the file the user knows."""
    try:
        with blaming(draft):
            writer(draft)
    except InputError as error:
        raise InputError(str(error).replace(str(draft), str(target))) from error
    return draft


def _followed(path: PathLike) -> Path:
    """Where ``path`` leads. Before Python 3.13, ``Path.resolve`` crashes on a loop of links."""
    return Path(os.path.realpath(os.path.expanduser(path)))


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table, without its index, as .csv, .tsv or .xlsx, all at once or not at all.

    No text can run as a formula, and all of it reads back unchanged. In a workbook every text is a
    text cell, so ``007`` keeps its zeros. In CSV, text such as ``=1+1`` gains a leading apostrophe,
    which the readers here remove.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in (*SEPARATORS, ".xlsx"):
        raise InputError(f"{path} must end in .csv, .tsv or .xlsx.")
    with write_atomically(path) as draft:
        if suffix == ".xlsx":
            _write_workbook(table, draft, str(path))
        else:
            _write_delimited(table, draft, SEPARATORS[suffix])


def _write_delimited(table: pd.DataFrame, path: Path, separator: str) -> None:
    def safe(cell: Any) -> Any:
        return defuse(cell) if isinstance(cell, str) else cell

    cells = table.set_axis(range(table.shape[1]), axis=1).reset_index(drop=True)
    headers, texts = [safe(header) for header in table.columns], []
    for column, values in cells.items():
        if values.dtype.kind == "O":
            cells[column] = map_distinct(values, safe)
            texts += cells[column].unique().tolist()
    # Without a byte-order mark, Excel garbles every letter beyond ASCII.
    is_ascii = all(str(text).isascii() for text in headers + texts)
    # The csv module would leave a lone carriage return, or a space at the start, unquoted.
    is_fragile = any("\r" in str(text) or str(text).startswith(" ") for text in texts)
    cells.to_csv(
        path,
        sep=separator,
        header=headers,
        index=False,
        lineterminator="\n",
        quoting=csv.QUOTE_NONNUMERIC if is_fragile else csv.QUOTE_MINIMAL,
        encoding="utf-8" if is_ascii else "utf-8-sig",
    )


def _write_workbook(table: pd.DataFrame, path: Path, name: str) -> None:
    check_limit(len(table), SHEET_ROWS, name, "rows in a sheet")
    rows = [list(map(str, table.columns)), *table.astype(object).to_numpy().tolist()]
    for text in {value for row in rows for value in row if isinstance(value, str)}:
        if ILLEGAL_CHARACTERS_RE.search(text) or len(_escaped(text)) > CELL_CHARACTERS:
            raise InputError(f"A workbook cannot hold {show(text)}: write {name} as .csv instead.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    sheet.freeze_panes = "A2"
    for position in range(table.shape[1]):
        longest = max(len(str(row[position])) for row in rows[:100])
        sheet.column_dimensions[get_column_letter(position + 1)].width = min(longest + 4, 50)
    try:
        for row in rows:
            sheet.append([_cell(sheet, value) for value in row])
        sheet.close()
    except OSError:
        # openpyxl streams the sheet to a temporary file. A stream that is left open fails again
        # when it is collected, and Python then prints a traceback.
        with suppress(OSError, ValueError, StopIteration):
            sheet.close()
        raise
    # For the same reason the archive is built in memory, where writing cannot fail.
    book.save(archive := BytesIO())
    path.write_bytes(archive.getvalue())


def _cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, int | float | np.number) and np.isfinite(value):
        return value
    # Blank cells are formatted as text too, so that an answer typed there stays as typed.
    cell = WriteOnlyCell(sheet, None if pd.isna(value) or value == "" else _escaped(str(value)))
    cell.number_format = TEXT_FORMAT
    if cell.value is not None:
        cell.data_type = "s"
    return cell


def _escaped(text: str) -> str:
    """A spreadsheet reads ``_x0100_`` as one character, and XML drops a bare carriage return."""
    return re.sub(r"_(?=x[0-9A-Fa-f]{4}[_\r])|\r", lambda found: f"_x{ord(found[0]):04X}_", text)


def check_place(path: PathLike, inputs: Iterable[Any]) -> Path:
    """``path``, unless it is a folder, cannot be written, or is one of the ``inputs``."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file to write.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path} cannot be written, as {folder} is not a folder open to writing.")
    given: list[Any] = [inputs] if is_path(inputs) else list(inputs)
    sources = [os.path.expanduser(source) for source in given if is_path(source)]
    if path.exists() and any(map(path.samefile, filter(os.path.exists, sources))):
        raise InputError(f"{path} is also an input and would be lost: choose another output.")
    return path
