"""How far a classifier is to be believed, judged by how well it predicts the answers."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from macbook.arrays import Bools, Floats
from macbook.models.parts import Link

_CANDIDATES = np.linspace(0, 2, 41)
# The log likelihood ratio that features must reach before they get any weight. Noise seldom
# reaches the first bar. Where there is no answer there is little to spoil, so that bar is lower.
_GAIN_TO_OVERRULE, _GAIN_TO_GUESS = 4.0, 1.0


@dataclass(frozen=True, eq=False)
class PriorWeight:
    """The prior's logits are ``shares + weight × (the classifier's - shares)``.

    Attributes
    ----------
    shares : array (n_columns,)
        The logits of the class shares.
    answered, unanswered : arrays (n_labels,)
        The weight on questions with evidence and without: 0 ignores the features, and 1 takes the
        classifier's probabilities as they stand.
    """

    shares: Floats
    answered: Floats
    unanswered: Floats

    def __call__(self, logits: Floats, is_answered: Bools | bool = False) -> Floats:
        """The weighted prior, shaped like ``logits``."""
        weight = np.where(is_answered, self.answered, self.unanswered)
        return self.shares + weight * (logits - self.shares)


def fit_weight(
    logits: Floats, evidence: Floats, shares: Floats, link: Link, most: float
) -> PriorWeight:
    """The posterior mean of each label's weight; 0 unless the features help.

    Where the features could overrule an answer, the weight is at most ``most``.
    """
    common, answered = link.logits(link.shares(evidence)), evidence.any(axis=1)
    lift, evidence = logits[answered] - shares, evidence[answered]
    fits = np.array([link.log_likelihood(shares + w * lift, evidence).sum(0) for w in _CANDIDATES])
    is_allowed = most >= _CANDIDATES
    # The rival is the best prior that all tasks share, or a mere shift in it would pass for skill.
    gain = fits[is_allowed].max(axis=0) - link.log_likelihood(common, evidence).sum(axis=0)
    # Features that help several labels a little are no accident either.
    together = np.sum(gain - 1) + 1 > _GAIN_TO_OVERRULE
    beside_answers = _CANDIDATES[is_allowed] @ softmax(fits[is_allowed], axis=0)
    alone = _CANDIDATES @ softmax(fits, axis=0)
    return PriorWeight(
        shares,
        answered=beside_answers * (together | (gain > _GAIN_TO_OVERRULE)),
        unanswered=alone * (together | (gain > _GAIN_TO_GUESS)),
    )
