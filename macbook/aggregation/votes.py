"""Counting votes: every worker is trusted alike."""

from typing import Any

import numpy as np

from macbook.aggregation.base import Aggregator, LabelFit
from macbook.aggregation.confusion import normalised
from macbook.aggregation.settings import check_between
from macbook.aggregation.tally import Tally
from macbook.arrays import Floats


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

    # A share of the votes is a count, and not a degree of belief.
    _may_be_certain = True

    def _judge(self, tally: Tally, fit: Any) -> Floats:
        return tally.vote_shares()

    def _fit_label(self, tally: Tally, previous: Any) -> LabelFit:
        answers, posterior = tally.answers, self._judge(tally, previous)
        agreement = posterior[answers.task, answers.value]
        agreed = np.bincount(answers.worker, agreement, minlength=tally.n_workers)
        accuracy = (agreed + 1) / (np.bincount(answers.worker, minlength=tally.n_workers) + 2)
        class_counts = tally.class_counts(posterior) + 1
        return LabelFit(
            posterior=posterior,
            class_shares=class_counts / class_counts.sum(),
            recall=np.repeat(accuracy[:, None], tally.n_classes, axis=1),
        )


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

    def _judge(self, tally: Tally, fit: Any) -> Floats:
        check_between("smoothing", self.smoothing, 0)
        smoothed = normalised(tally.answers.counts()[:, 0] + self.smoothing)
        smoothed[tally.known] = tally.vote_shares()[tally.known]
        return smoothed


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

    def _judge(self, tally: Tally, fit: Any) -> Floats:
        shares = tally.vote_shares()
        winners = shares == shares.max(axis=1, keepdims=True)
        return winners / winners.sum(axis=1, keepdims=True)
