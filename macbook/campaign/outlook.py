"""What is left to gain from more answers."""

from typing import NamedTuple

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
