"""Opening a user's file, with one sentence for each way that can fail."""

import gzip
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from macbook.errors import InputError, option
from macbook.io.limits import MAX_BYTES, MAX_JSON_BYTES, MAX_TEXT_BYTES, check_limit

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


def unpacked(path: Path) -> Path:
    """The name of the file inside a ``.gz``, or else the name itself."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


@contextmanager
def open_text(path: Path, encoding: str | None, newline: str | None = None) -> Iterator[TextIO]:
    """A text file, gzipped or not. Any line ends become ``\\n``, unless ``newline`` is ``""``."""
    opener: Any = open if unpacked(path) == path else gzip.open
    try:
        with opener(path, "rt", encoding=encoding or "utf-8-sig", newline=newline) as text:
            yield text
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding or 'UTF-8'} text: save it as UTF-8 (in Excel, 'CSV UTF-8' "
            f"or xlsx), or name its encoding, as in {option('encoding', {str(path): 'cp1252'})}."
        ) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged, or is not gzipped.") from error
    except LookupError as error:
        raise InputError(f"There is no text encoding named {encoding!r}.") from error


def read_blocks(path: Path, encoding: str | None, limit: int) -> Iterator[str]:
    """A file's text piece by piece, so that one past the ``limit`` is never held whole."""
    check_limit(path.stat().st_size, limit, str(path), "bytes")
    with open_text(path, encoding) as text:
        while block := text.read(2**22):
            check_limit(text.buffer.tell(), limit, str(path), "unpacked bytes")
            if "\0" in block:
                raise UnicodeError
            yield block


def read_text(path: Path, encoding: str | None = None) -> str:
    """A file's text."""
    return "".join(read_blocks(path, encoding, MAX_TEXT_BYTES))


def read_json(path: Path, encoding: str | None = None, *, lines: bool = False) -> Any:
    """The value in a JSON file, or with ``lines`` the list of the values on its lines."""
    text, values = "".join(read_blocks(path, encoding, MAX_JSON_BYTES)), []
    for number, piece in enumerate(text.split("\n") if lines else [text]):
        try:
            values += [json.loads(piece)] if piece.strip() or not lines else []
        except json.JSONDecodeError as error:
            fix = "; if each line is a record, name it .jsonl" * (error.msg == "Extra data")
            raise InputError(
                f"{path} is not valid JSON at line {number + error.lineno}, column "
                f"{error.colno}: {error.msg}{fix}."
            ) from error
        except (RecursionError, ValueError) as error:
            raise InputError(f"{path} is nested too deeply, or has an endless number.") from error
    return values if lines else values[0]


@contextmanager
def parsing(path: Path, form: str, limit: int = MAX_BYTES) -> Iterator[None]:
    """Refuse an archive that unpacks past ``limit``, and put a parser's failure in one sentence."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
            check_limit(size, limit, str(path), "unpacked bytes")
        yield
    except (InputError, MemoryError):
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
