"""Any aggregator as a learner's worker model."""

import numpy as np
import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from macbook.aggregation import Aggregator
from macbook.answers import Answers
from macbook.arrays import Floats, Ints
from macbook.models.parts import Link


class AggregatorWorkers:
    """An aggregator's evidence is its posterior, with the class shares divided out.

    One whose ``fit`` takes a ``prior``, as ``auto``'s does, judges its workers against the
    classifier. Any other judges them by the answers alone.
    """

    def __init__(self, aggregator: Aggregator) -> None:
        self.aggregator = aggregator

    def start(self, features: Floats, answers: Answers, gold: Ints) -> Floats:
        self._link, self._had_prior = Link(not answers.multilabel), False
        self.aggregator.fit(answers, answers.decode_gold(gold))
        return self._evidence()

    def revise(self, answers: Answers, gold: Ints, prior: Floats) -> Floats:
        if not np.ptp(prior, axis=0).any():
            # A prior that is the same for all tasks adds nothing to the aggregator's own shares.
            if self._had_prior:
                self._had_prior = False
                self.aggregator.fit(answers, answers.decode_gold(gold))
        elif has_fit_parameter(self.aggregator, "prior"):
            self._had_prior = True
            believed = answers.choices_frame(self._link.probability(prior))
            self.aggregator.fit(answers, answers.decode_gold(gold), **{"prior": believed})
        return self._evidence()

    def hear(self, answers: Answers, new: Answers) -> Floats:
        self.aggregator.partial_fit(new)
        return self._evidence()

    def shares(self) -> Floats:
        shares = np.array(self.aggregator.class_shares_)
        return shares if self._link.exclusive else shares[:, 1]

    def confusion(self, task: int, label: int) -> Floats:
        return self.aggregator.confusion(task, label)

    def workers_table(self) -> pd.DataFrame:
        return self.aggregator.workers_table()

    def evidence_of(self, answers: Answers) -> Floats:
        judged = self.aggregator.predict_proba(answers).to_numpy()
        return self._without_shares(judged, answers)

    def _evidence(self) -> Floats:
        if self._had_prior:
            # A posterior that was hedged as a whole would not give the classifier's prior back by
            # division. So the answers are judged again without it, by the revised workers.
            return self.evidence_of(self.aggregator.answers_)
        return self._without_shares(self.aggregator.posterior_, self.aggregator.answers_)

    def _without_shares(self, posterior: Floats, answers: Answers) -> Floats:
        evidence = self._link.logits(posterior) - self._link.logits(self.shares())
        return evidence * answers.counts().any(axis=2)
