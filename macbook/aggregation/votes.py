"""Counting votes: every worker is trusted alike."""

from typing import Any

import numpy as np

from macbook.aggregation.base import Aggregator
from macbook.aggregation.confusion import normalised
from macbook.aggregation.questions import Questions
from macbook.aggregation.settings import check_between
from macbook.aggregation.worker_model import WorkerFit
from macbook.arrays import Floats, totals
from macbook.posterior import clamp


class VoteShares(Aggregator):
    """Each class is as likely as its share of the task's answers.

    A worker's accuracy is their agreement with the result, by Laplace's rule of succession.

    Examples
    --------
    >>> import pandas as pd
    >>> from macbook.aggregation import VoteShares
    >>> table = pd.DataFrame({"task": "a", "worker": [*"uvwx"], "label": ["cat"] * 3 + ["dog"]})
    >>> VoteShares().fit(table).posterior_
    array([[0.75, 0.25]])
    """

    is_vote = True

    def fit_questions(self, questions: Questions, previous: Any) -> WorkerFit:
        """Count the votes. Any prior weighs them, but has no say in how good a worker seems."""
        posterior = shares = self._count(questions)
        agreed = totals(questions.worker, questions.right(shares), questions.n_workers)
        accuracy = (agreed + 1) / (totals(questions.worker, None, questions.n_workers) + 2)
        if questions.given_prior is not None:
            posterior = normalised(shares * questions.prior(np.ones(questions.n_classes)))
        return WorkerFit(
            posterior=posterior,
            class_shares=normalised(questions.class_counts(shares) + 1),
            recall=np.repeat(accuracy[:, None], questions.n_classes, axis=1),
        )

    def _judge(self, questions: Questions, fit: Any) -> Floats:
        return self._count(questions)

    def _count(self, questions: Questions) -> Floats:
        return questions.vote_shares()


class SmoothedVote(VoteShares):
    """Vote shares after adding ``smoothing`` to each class's count, so that no class is ruled out.

    It picks the majority's labels, and is the fair baseline for a model's probabilities.

    Examples
    --------
    >>> import pandas as pd
    >>> from macbook.aggregation import SmoothedVote
    >>> table = pd.DataFrame({"task": "a", "worker": [*"uvwx"], "label": ["cat"] * 3 + ["dog"]})
    >>> SmoothedVote().fit(table).posterior_
    array([[0.7, 0.3]])
    """

    def __init__(self, smoothing: float = 0.5) -> None:
        self.smoothing = smoothing

    def _count(self, questions: Questions) -> Floats:
        check_between("smoothing", self.smoothing, 0)
        return clamp(normalised(questions.votes() + self.smoothing), questions.gold)


class MajorityVote(VoteShares):
    """The class with most answers takes all the probability. Tied classes share it.

    Examples
    --------
    >>> import pandas as pd
    >>> from macbook.aggregation import MajorityVote
    >>> table = pd.DataFrame({"task": "a", "worker": [*"uvw"], "label": ["cat", "dog", "cat"]})
    >>> MajorityVote().fit_predict(table).to_dict()
    {'a': 'cat'}
    """

    def _count(self, questions: Questions) -> Floats:
        shares = questions.vote_shares()
        winners = shares == shares.max(axis=1, keepdims=True)
        return winners / winners.sum(axis=1, keepdims=True)
