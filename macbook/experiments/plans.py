"""The plain ways to spend a budget: one answer for each task, three votes, and margin sampling."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from macbook.answers import Answers
from macbook.arrays import Floats, Ints
from macbook.experiments.tuned import Predictor, TunedModel, logistic, majority
from macbook.selection import Pool, Selector, StagedSelector


class VoteThenLogistic(TunedModel):
    """A task's label is its majority vote. A classifier of those settles ties, and all the rest."""

    def fit_label(self, label: int, answers: Answers, gold: Ints) -> tuple[Floats, Predictor]:
        tasks, classes = majority(answers, gold)
        predictor = logistic(self.rows_[tasks], classes, answers.n_classes, self.strength_)
        # The classifier has less than one vote in all, so it cannot overrule a majority.
        votes = answers.counts()[:, 0] + predictor(self.rows_) / 2
        return votes / votes.sum(axis=1, keepdims=True), predictor


@dataclass(frozen=True)
class FixedVotes:
    """Random questions, each of which gets ``n_votes`` answers before the next is opened.

    Once all have had that many, they get as many again.
    """

    n_votes: int

    def __call__(
        self, model: object, pool: Pool, rng: np.random.Generator
    ) -> Iterator[tuple[int, int]]:
        while len(questions := rng.permutation(np.flatnonzero(pool.remaining))):
            rounds, begun = np.divmod(pool.asked.ravel()[questions], self.n_votes)
            for at in np.lexsort((-begun, rounds))[: np.count_nonzero(rounds == rounds.min())]:
                question = divmod(int(questions[at]), pool.n_labels)
                for _ in range(self.n_votes - begun[at]):
                    if pool.remaining[question]:
                        yield question


def smallest_margins(model: Any, pool: Pool, rng: np.random.Generator) -> Iterator[tuple[int, int]]:
    """The least asked questions, first those whose two likeliest classes lie closest together."""
    top_two = np.sort(model.predicted_, axis=-1)[..., -2:].reshape(-1, 2)
    while len(questions := rng.permutation(np.flatnonzero(pool.remaining))):
        margin, asked = np.ptp(top_two[questions], axis=1), pool.asked.ravel()[questions]
        for at in np.lexsort((margin, asked))[: np.count_nonzero(asked == asked.min())]:
            if pool.remaining[question := divmod(int(questions[at]), pool.n_labels)]:
                yield question


PLANS: dict[str, Selector[Any]] = {
    "one-answer": StagedSelector(FixedVotes(1)),
    "three-votes": StagedSelector(FixedVotes(3)),
    "margin": StagedSelector(smallest_margins),
}
"""Each puts its questions to random workers."""
