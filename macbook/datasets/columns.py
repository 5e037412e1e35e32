"""Telling labels from features in a user's file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from macbook.arrays import Bools, Floats
from macbook.datasets.containers import MultiLabelData
from macbook.errors import InputError
from macbook.io.tables.cells import fold, show

LabelColumns = int | str | Sequence[str] | None


def choose_labels(names: Sequence[str], wanted: int | str | Sequence[str], file: str) -> Bools:
    """Which of ``names`` are labels: see ``label_columns`` in :func:`load_dataset`."""
    if isinstance(wanted, str) and wanted not in names:
        is_count = re.fullmatch(r"\s*-?\d+\s*", wanted)
        wanted = int(wanted) if is_count else [piece.strip() for piece in wanted.split(",")]
    chosen = np.zeros(len(names), dtype=bool)
    if isinstance(wanted, int):
        chosen[slice(wanted) if wanted >= 0 else slice(wanted, None)] = True
    else:
        for pattern in [wanted] if isinstance(wanted, str) else wanted:
            matches = [name == pattern for name in names]
            if not any(matches):
                matches = [fnmatchcase(fold(name), fold(pattern)) for name in names]
            if not any(matches):
                raise InputError(f"{file} has no label column that matches {show(pattern)}.")
            chosen |= matches
    if chosen.all() or not chosen.any():
        raise InputError(
            f"{file}: {chosen.sum()} of its {len(names)} columns would be labels, but at least one "
            "label and one feature are needed."
        )
    return chosen


def assemble(path: Path, features: Floats, labels: Floats, names: Sequence[str]) -> MultiLabelData:
    """A data set named after its file, with labels of ±1 turned into 1 and 0."""
    is_signed = np.isin(labels, (-1, 1)).all()
    return MultiLabelData(
        path.stem, features, np.asarray(labels > 0 if is_signed else labels), tuple(names)
    )
