"""The check for the chapter on spending a budget."""

from typing import Any

import numpy as np

from macbook.arrays import Floats
from macbook.book.checks._check import Check


def _posteriors(rng: np.random.Generator) -> tuple[Any, ...]:
    return tuple(rng.dirichlet(np.ones(3), (2, 10)))


def _by_every_truth(before: Floats, now: Floats) -> float:
    """Each class that could be true wins a point or loses one, with its probability."""
    return float(
        sum(
            chance * (int(new.argmax() == truth) - int(old.argmax() == truth))
            for old, new in zip(before, now, strict=True)
            for truth, chance in enumerate(new)
        )
    )


CHECKS = {
    "14.2": Check(
        draw=_posteriors,
        expected=_by_every_truth,
        hint="Take each task's old label from `before`, and look up its probability in `now`.",
        mistakes={
            "Judge the old labels by today's probabilities, not by their own.": (
                lambda before, now: now.max(axis=1).sum() - before.max(axis=1).sum()
            )
        },
    )
}
