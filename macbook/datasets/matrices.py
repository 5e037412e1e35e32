"""MATLAB and NumPy files that hold a matrix of features and a matrix of labels."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import loadmat

from macbook.arrays import Floats
from macbook.datasets.columns import LabelColumns, assemble
from macbook.datasets.containers import MultiLabelData
from macbook.errors import InputError, option
from macbook.io.limits import MAX_NUMBERS, check_limit
from macbook.io.tables.cells import show, show_all
from macbook.io.tables.files import parsing, read_arrays
from macbook.io.tables.headers import header_key

FEATURES = ("features", "feature", "x", "data", "bags")
LABELS = ("labels", "label", "y", "targets", "target")
LABEL_NAMES = ("labelnames", "labelname", "classnames", "classname")
SPLIT = re.compile(r"^(train|test)|(train|test)$")


def read_matrices(path: Path, label_matrix: LabelColumns = None) -> MultiLabelData:
    """A .mat or .npz file. Either matrix may be transposed, and split into train and test."""
    if path.suffix.lower() == ".mat":
        with parsing(path, "a MATLAB file (one of version 7.3 must be saved again with -v7)"):
            variables = loadmat(path)
    else:
        variables = read_arrays(path)
    if not isinstance(label_matrix, str | None):
        raise InputError(
            f"For {path}, {option('label_columns')} takes the name of the matrix of labels."
        )

    groups: dict[str, list[Floats]] = {}
    names: list[str] = []
    # Reverse order puts `train_data` before `test_data`.
    for name, value in sorted(variables.items(), reverse=True):
        if header_key(name) in LABEL_NAMES:
            names = ["".join(map(str, np.ravel(cell))).strip() for cell in np.ravel(value)]
        elif (matrix := _matrix(value, str(path))) is not None:
            groups.setdefault(SPLIT.sub("", header_key(name)), []).append(matrix)

    binary = [key for key, matrices in groups.items() if np.isin(matrices[0], (-1, 0, 1)).all()]
    if label_matrix is not None and header_key(label_matrix) not in groups:
        raise InputError(f"{path} has no matrix named {show(label_matrix)}.")
    usual = LABELS if label_matrix is None else (header_key(label_matrix),)
    labels = groups.pop(_pick(path, groups, usual, [k for k in binary if k not in FEATURES]))
    features = groups[_pick(path, groups, FEATURES, list(groups))]
    if len(features) != len(labels):
        raise InputError(f"{path} must split both features and labels into train and test.")
    pairs = [_orient(path, *pair) for pair in zip(features, labels, strict=True)]
    if len({(x.shape[1], y.shape[1]) for x, y in pairs}) > 1:
        raise InputError(f"The train and test matrices of {path} differ in width.")
    x, y = (np.vstack(matrices) for matrices in zip(*pairs, strict=True))
    return assemble(path, x, y, names or [f"label_{n + 1}" for n in range(y.shape[1])])


def _matrix(value: Any, file: str) -> Floats | None:
    """A variable as a matrix of numbers, or None if it is something else."""
    if sparse.issparse(value):
        check_limit(value.shape[0] * value.shape[1], MAX_NUMBERS, file, "cells")
        return value.toarray().astype(float)
    if not isinstance(value, np.ndarray) or value.size < 2:
        return None
    if value.dtype == object and len({np.shape(cell) for cell in value.flat}) == 1:
        # A cell array with an equal bag of numbers for each instance, as in the Image set.
        value = np.array([np.ravel(cell) for cell in value.flat])
    if value.dtype.kind not in "biuf":
        return None
    return value.reshape(len(value), -1).astype(float)


def _pick(path: Path, groups: dict[str, Any], usual: tuple[str, ...], likely: list[str]) -> str:
    found = [key for key in usual if key in groups][:1] or likely
    if len(found) != 1:
        raise InputError(
            f"{path} does not settle which of its matrices ({show_all(groups) or 'none'}) are the "
            "features and the labels: call them 'features' and 'labels', or name the latter with "
            f"{option('label_columns')}."
        )
    return found[0]


def _orient(path: Path, features: Floats, labels: Floats) -> tuple[Floats, Floats]:
    """Both matrices with a row for each instance, which is the longest side that they share."""
    shared = set(features.shape) & set(labels.shape)
    if not shared:
        raise InputError(
            f"{path}: features of shape {features.shape} and labels of shape {labels.shape} "
            "disagree on the number of instances."
        )
    return (
        features if len(features) == max(shared) else features.T,
        labels if len(labels) == max(shared) else labels.T,
    )
