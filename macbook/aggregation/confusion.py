"""Arithmetic on confusion matrices, which have shape (..., true class, answer)."""

import numpy as np

from macbook.aggregation.settings import check_size
from macbook.answers import Answers
from macbook.arrays import Floats

MAX_CONFUSION_CELLS = 50_000_000


def normalised(counts: Floats) -> Floats:
    """``counts`` scaled to sum to one over the last axis."""
    return counts / counts.sum(axis=-1, keepdims=True)


def diagonals(confusion: Floats) -> Floats:
    """The probabilities of a right answer, shape (..., true class)."""
    return np.diagonal(confusion, axis1=-2, axis2=-1).copy()


def with_even_errors(recall: Floats) -> Floats:
    """The matrices with these diagonals (..., true class), and the errors spread evenly."""
    right, n_classes = recall[..., None], recall.shape[-1]
    return np.where(np.eye(n_classes), right, (1 - right) / max(n_classes - 1, 1))


def check_confusion_size(answers: Answers, n_labels: int = 1) -> None:
    """Refuse to hold a matrix for each worker and each of ``n_labels``, if they would not fit."""
    cells = n_labels * answers.n_workers * answers.n_classes**2
    check_size(cells, MAX_CONFUSION_CELLS, f"Confusion matrices for {answers}")
