"""A first guess at the weights after one instance has changed, from its few scores alone.

A regression's other rows hold an instance's score near its old value, like a spring. Solving the
instance's own terms exactly against those springs removes most of the solver's steps, because the
new answer is where the loss is least like a parabola.
"""

import math
from typing import NamedTuple

_MOST_SWEEPS = 40
_CLOSE_ENOUGH = 0.01


class Spring(NamedTuple):
    """All other rows' loss as a function of one score s: stiffness d²/2 − pull d, d = s − rest."""

    rest: float
    pull: float
    stiffness: float


def settled_scores(springs: list[Spring], known: int) -> list[float]:
    """The scores of one instance's terms at which its own loss and the springs balance.

    ``known`` is +1 or -1 for a known true label, and 0 for a hidden one.
    """
    scores = [spring.rest for spring in springs]
    for _ in range(_MOST_SWEEPS):
        largest = 0.0
        for term, (rest, pull, stiffness) in enumerate(springs):
            posterior = float(known > 0) if known else _logistic(sum(scores))  # Eq. 6
            p = _logistic(scores[term])
            slope = p - posterior - pull + stiffness * (scores[term] - rest)
            step = -slope / (p * (1 - p) + stiffness)
            # Far out on the logistic curve, a full Newton step would overshoot.
            scores[term] += max(-1.0, min(1.0, step))
            largest = max(largest, abs(step))
        if largest < _CLOSE_ENOUGH:
            break
    return scores


def _logistic(score: float) -> float:
    return (1 + math.tanh(score / 2)) / 2
