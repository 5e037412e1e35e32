"""What is left to gain from more answers."""

from typing import NamedTuple

import numpy as np

from macbook.arrays import Floats

SURE = 0.9
"""A label is in doubt while its probability of being right is below this."""


class Outlook(NamedTuple):
    """The model's own estimate of how good its labels are. It needs no gold.

    Attributes
    ----------
    error
        The expected share of wrong labels: of tasks, or in multi-label work of (task, label) pairs.
    in_doubt
        The share of those labels that are less than 90% sure.
    """

    error: float
    in_doubt: float


def estimate_outlook(posterior: Floats, multilabel: bool) -> Outlook:
    """The outlook for a model's ``posterior_``, of yes if ``multilabel``.

    Examples
    --------
    >>> estimate_outlook(np.array([[1.0, 0.0], [0.25, 0.75]]), multilabel=False)
    Outlook(error=0.125, in_doubt=0.5)
    """
    sure = np.maximum(posterior, 1 - posterior) if multilabel else posterior.max(axis=-1)
    return Outlook(float(1 - sure.mean()), float((sure < SURE).mean()))
