"""The default aggregator's one way to estimate a rate, and how it learns how far to shrink."""

from typing import Any

import numpy as np

from macbook.arrays import Floats

NEARLY_CERTAIN = 1 - 1e-9
"""No estimate goes higher, so that odds stay finite even where only one class was ever seen."""


def shrunk_mean(hits: Any, trials: Any, prior: Any, strength: float) -> Any:
    """The share of ``hits``, had there been ``strength`` more trials at the ``prior`` rate."""
    return np.minimum((hits + strength * prior) / (trials + strength), NEARLY_CERTAIN)


def scale_odds(probability: Floats, factor: Floats | float) -> Floats:
    """Multiply the odds of ``probability`` by ``factor``."""
    raised = probability * factor
    return np.minimum(raised / (raised + (1 - probability)), NEARLY_CERTAIN)


def move_odds(probability: Floats, start: Any, end: Floats) -> Floats:
    """Multiply the odds of ``probability`` by the factor that takes ``start`` to ``end``."""
    return scale_odds(probability, end * (1 - start) / (start * (1 - end)))


class Strengths:
    """For each level of habits, how many answers its prior is worth.

    Attributes
    ----------
    of : dict
        The current strengths. They start at the ``usual`` ones.
    """

    def __init__(self, usual: dict[str, float]) -> None:
        self._usual, self.of = usual, dict(usual)

    def shrink(self, level: str, hits: Floats, trials: Floats, prior: Any) -> Floats:
        """:func:`shrunk_mean` at the level's strength."""
        return shrunk_mean(hits, trials, prior, self.of[level])

    def learn(self, level: str, spread: float, trials: Floats, freedom: int = 1) -> None:
        """Set the strength to the one that explains how far estimates strayed from their priors.

        ``spread`` sums the squared distances, each in units of one trial's variance. It should come
        to ``reliance / strength``, where reliance sums the weight that each estimate gives to its
        own ``trials``, times its degrees of ``freedom``.
        """
        reliance = freedom * np.sum(trials / (trials + self.of[level]))
        # Two imagined estimates at the usual strength steady a crowd of few workers.
        self.of[level] = max(float((reliance + 2) / (spread + 2 / self._usual[level])), 0.5)
