"""The correction from gold labels, whose chances of being picked nobody knows."""

import numpy as np

from macbook.aggregation import Aggregator
from macbook.aggregation.auto.doubts import refuted_estimate
from macbook.answers import UNKNOWN
from macbook.quality.audit.corrected import Corrected
from macbook.quality.audit.correction import Correction, Priors

_FEWEST = 30
_FEWEST_OF_OTHER_CLASSES = 5
_WORKERS_ONLY = Priors(sharpness=0.0, classes=0.0)


def corrected_by_gold(model: Aggregator) -> Corrected | None:
    """The workers' terms of Equation (13.2), fitted to the model's own gold.

    Gold is often picked for its class, or for being easy, so it cannot say how common a class is or
    how sure to be. It can still say whom to believe. The result is None if the gold is scarce, is
    nearly all of one class, or may have been picked because the crowd got it wrong.
    """
    answers, known = model.answers_, model.gold_.ravel()
    is_answered = np.bincount(answers.question, minlength=len(known)) > 0
    gold = np.flatnonzero(is_answered & (known != UNKNOWN))
    of_other_classes = len(gold) - np.bincount(known[gold]).max(initial=0)
    # A vote is meant as a plain count.
    if len(gold) < _FEWEST or of_other_classes < _FEWEST_OF_OTHER_CLASSES or model.is_vote:
        return None

    without_gold = model.judge(answers.take(np.isin(answers.question, gold)))
    if refuted_estimate(without_gold.confidence[gold], without_gold.chosen[gold] == known[gold]):
        return None
    beliefs = model.beliefs_.probabilities.copy()
    beliefs[gold] = without_gold.probabilities[gold]
    correction = Correction(beliefs, answers, _WORKERS_ONLY.for_checks(len(gold)))
    correction.fit(gold, known[gold])
    return Corrected(model, correction.predict(np.arange(len(known))), known)
