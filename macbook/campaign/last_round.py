"""What the last round of answers gained, and whether another looks worth its price."""

from typing import NamedTuple

import numpy as np

from macbook.posterior import Posterior

MOST_ANSWERS_PER_LABEL = 20
"""More answers are called worth buying while a label is put right for the price of this many."""


class LastRound(NamedTuple):
    """The difference that one round made to the labels. It needs no gold.

    Attributes
    ----------
    answers, cost
        What the round bought.
    changed
        How many labels it changed.
    gained
        How many more labels are right than before it, by the model's estimate.
    """

    answers: int
    cost: float
    changed: int
    gained: float

    @property
    def cost_per_label(self) -> float:
        """What each label that was put right cost. Another round will seldom do better."""
        return self.cost / self.gained if self.gained > 0 else np.inf

    @property
    def is_worth_more(self) -> bool:
        """Whether it put a label right for every 20 answers, or fewer."""
        return self.answers <= MOST_ANSWERS_PER_LABEL * self.gained


def gain_between(before: Posterior, now: Posterior) -> tuple[int, float]:
    """How many labels changed, and Equation (14.7): how many more are expected to be right.

    Both sets of labels are judged by what is believed now. The model's own estimates before and
    after would not do, as a round can also reveal that the earlier estimate was too hopeful.
    """
    old = now.probabilities[np.arange(len(now.chosen)), before.chosen]
    return int(np.sum(now.chosen != before.chosen)), float(np.sum(now.confidence - old))
