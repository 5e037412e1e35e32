"""Checks on the answers and arrays that users hand to a model."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.errors import InputError


def check_multilabel(model: object, answers: object) -> None:
    """Refuse anything but multi-label answers, naming the model that needs them."""
    if not isinstance(answers, Answers) or not answers.multilabel:
        raise InputError(f"{type(model).__name__} needs multi-label Answers.")


def check_features(
    features: ArrayLike, *, n_rows: int | None = None, n_columns: int | None = None
) -> Floats:
    """``features`` as a dense, finite float matrix, of the given size where one is given."""
    if isinstance(features, sparse.sparray | sparse.spmatrix):
        features = features.toarray()
    try:
        matrix = np.asarray(features, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The features must all be numbers ({error}).") from None
    if matrix.ndim != 2 or matrix.size == 0:
        raise InputError(f"The features must be a table of rows and columns, not {matrix.shape}.")
    if n_rows is not None and len(matrix) != n_rows:
        raise InputError(f"There are {len(matrix)} rows of features for {n_rows} tasks.")
    if n_columns is not None and matrix.shape[1] != n_columns:
        raise InputError(f"The model was fitted to {n_columns} features, not {matrix.shape[1]}.")
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(f"The feature at [{row}, {column}] is {matrix[row, column]}.")
    return matrix
