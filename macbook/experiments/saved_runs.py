"""Finished runs on disk, so that a killed grid resumes where it stopped."""

import hashlib
import inspect
import json
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle
import joblib
import pandas as pd

from macbook.experiments.methods import Method
from macbook.experiments.settings import Settings
from macbook.experiments.trial import Trial
from macbook.io import write_atomically


def run_path(folder: Path, method: Method, trial: Trial, settings: Settings) -> Path:
    """A file name that changes with anything that could change the run's results."""
    parts = method.model(settings), method.selector(settings)
    fingerprint = joblib.hash(
        (
            _library_fingerprint(),
            trial,
            # Asking for more repeats does not change the earlier ones.
            replace(settings, repeats=1),
            method.name,
            # These two notice an edit to one's own model or selector, in a notebook or a module.
            cloudpickle.dumps(parts),
            [_module_source(part) for part in parts],
        ),
        hash_name="sha1",
    )
    return folder / f"{fingerprint}.json"


def save_run(path: Path, curve: pd.DataFrame) -> None:
    """Store a run's numbers, whole or not at all. Its names are in the fingerprint."""
    numbers = curve.drop(columns=["dataset", "method"]).to_dict("list")
    record = {**numbers, "checksum": _checksum(path, numbers)}
    with write_atomically(path) as draft:
        draft.write_text(json.dumps(record), encoding="utf-8")


def load_run(path: Path, method: Method, trial: Trial) -> pd.DataFrame | None:
    """The curve that :func:`save_run` stored, to the last bit; None if it is absent or damaged."""
    try:
        numbers = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError, RecursionError):
        return None
    if not isinstance(numbers, dict) or numbers.pop("checksum", None) != _checksum(path, numbers):
        return None
    curve = pd.DataFrame(numbers)
    curve.insert(0, "dataset", trial.dataset)
    curve.insert(1, "method", method.name)
    return curve


def _checksum(path: Path, numbers: dict[Any, Any]) -> str:
    """Counting rows could not tell a curve that was cut short from one whose pool ran dry."""
    return hashlib.sha256(json.dumps([path.name, numbers]).encode()).hexdigest()


@cache
def _library_fingerprint() -> str:
    """A hash of the library's code, since its version number stays put while it is edited."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return joblib.hash([file.read_bytes() for file in files], hash_name="sha1")


def _module_source(part: object) -> bytes:
    file = getattr(inspect.getmodule(type(part)), "__file__", None)
    return Path(file).read_bytes() if file and Path(file).is_file() else b""
