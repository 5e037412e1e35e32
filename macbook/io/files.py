"""Opening a user's file, with one sentence for each way that can fail."""

from __future__ import annotations

import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from macbook.errors import InputError
from macbook.io.limits import MAX_BYTES, check_limit

PathLike = str | os.PathLike[str]


def existing_file(path: PathLike) -> Path:
    """``path``, once it is known to be a readable file within the size limit."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    if not os.path.exists(path):
        raise InputError(f"There is no file {path}.")
    if not os.access(path, os.R_OK):
        raise InputError(f"You have no permission to read {path}.")
    check_limit(path.stat().st_size, MAX_BYTES, str(path), "bytes")
    return path


def read_text(path: Path, encoding: str | None = None) -> str:
    """A file's text, with any line ends turned into ``\\n``."""
    unreadable = InputError(
        f"{path} is not {encoding or 'UTF-8'} text: save it as UTF-8 (in Excel, 'CSV UTF-8' or "
        "xlsx), or name its encoding with --encoding, such as cp1252 or utf-16."
    )
    try:
        text = path.read_text(encoding=encoding or "utf-8-sig")
    except UnicodeError as error:
        raise unreadable from error
    except LookupError as error:
        raise InputError(f"There is no text encoding named {encoding!r}.") from error
    if "\0" in text:
        raise unreadable
    return text


def read_json(path: Path, encoding: str | None = None) -> Any:
    """The value in a JSON file."""
    try:
        return json.loads(read_text(path, encoding))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path} is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
        ) from error
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply to read.") from error


@contextmanager
def parsing(path: Path, form: str) -> Iterator[None]:
    """Turn a library's failure to parse a binary file into one sentence.

    Archives that would unpack past the size limit are refused first.
    """
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
            check_limit(size, MAX_BYTES, str(path), "unpacked bytes")
        yield
    except InputError:
        raise
    # These parsers raise a dozen unrelated types on a damaged file.
    except Exception as error:
        raise InputError(f"{path} is damaged, or is not {form}.") from error


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """The arrays in an .npz file by name, or the one in an .npy file. Nothing is unpickled."""
    form = "a NumPy file of plain numbers and text (pickled objects are never loaded)"
    with parsing(path, form), path.open("rb") as file:
        loaded = np.load(file, allow_pickle=False)
        return {"features": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
