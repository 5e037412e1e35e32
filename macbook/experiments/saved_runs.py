"""Finished runs on disk, so that a killed grid resumes where it stopped."""

import hashlib
import inspect
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle
import joblib
import pandas as pd
from sklearn.base import BaseEstimator

from macbook.io import write_atomically
from macbook.io.tables.files import PathLike


def run_path(folder: PathLike, inputs: Any, parts: Sequence[Any]) -> Path:
    """A file name that changes with a run's ``inputs``, its models and other ``parts``, or code."""
    # The last two notice an edit to one's own model or selector, in a notebook or a module.
    everything = (
        _library_fingerprint(),
        inputs,
        cloudpickle.dumps(parts),
        [*map(_module_source, parts)],
    )
    return Path(folder).expanduser() / f"{joblib.hash(everything, hash_name='sha1')}.json"


def save_run(path: Path, table: pd.DataFrame) -> None:
    """Store a run's table, whole or not at all."""
    columns = table.to_dict("list")
    with write_atomically(path) as draft:
        record = {**columns, "checksum": _checksum(path, columns)}
        draft.write_text(json.dumps(record), encoding="utf-8")


def load_run(path: Path) -> pd.DataFrame | None:
    """The table that :func:`save_run` stored, to the last bit; None if it is absent or damaged."""
    try:
        columns = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError, RecursionError):
        return None
    if not isinstance(columns, dict) or columns.pop("checksum", None) != _checksum(path, columns):
        return None
    return pd.DataFrame(columns)


def _checksum(path: Path, columns: dict[Any, Any]) -> str:
    """Counting rows could not tell a curve that was cut short from one whose pool ran dry."""
    return hashlib.sha256(json.dumps([path.name, columns]).encode()).hexdigest()


@cache
def _library_fingerprint() -> str:
    """A hash of the library's code, since its version number stays put while it is edited."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return joblib.hash([file.read_bytes() for file in files], hash_name="sha1")


def _module_source(part: object) -> bytes:
    """The code of a part's module, and of those of any parts that it holds."""
    held = part.get_params().values() if isinstance(part, BaseEstimator) else ()
    files = (getattr(inspect.getmodule(type(each)), "__file__", None) for each in (part, *held))
    return b"".join(Path(file).read_bytes() for file in files if file and Path(file).is_file())
