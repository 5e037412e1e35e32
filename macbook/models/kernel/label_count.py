"""What a task's labels say about each other, through how many of them usually apply."""

import numpy as np
from scipy import optimize
from scipy.special import expit

from macbook.arrays import Floats

_MAX_LOG_ODDS = 16.0
_PRIOR_VARIANCE = 4.0


def count_probabilities(log_odds: Floats) -> Floats:
    """The chance that none, one or several independent labels apply: (n, n_labels) to (n, 3)."""
    odds = _odds(log_odds)
    none = np.exp(-np.log1p(odds).sum(axis=1))
    one = none * odds.sum(axis=1)
    return np.column_stack([none, one, np.maximum(1 - none - one, 0)])


def count_message(log_odds: Floats, preference: Floats) -> Floats:
    """What the other labels add to each label's log odds by Equation (9.8); (n_tasks, n_labels).

    The joint distribution is that of independent labels, times ``preference[k]`` for none, one
    and several labels. The sum over all label sets is exact, and linear in the number of labels.
    """
    odds = _odds(log_odds)
    no_other = np.exp(-np.log1p(odds).sum(axis=1, keepdims=True)) * (1 + odds)
    one_other = no_other * (odds.sum(axis=1, keepdims=True) - odds)
    none, one, several = preference
    if_yes = several + (one - several) * no_other
    if_no = several + (none - several) * no_other + (one - several) * one_other
    return np.log(if_yes / if_no)


def exclusion_message(log_odds: Floats) -> Floats:
    """:func:`count_message` if exactly one column applies: minus the log of the others' odds."""
    odds = _odds(log_odds)
    others = np.maximum(odds.sum(axis=1, keepdims=True) - odds, np.exp(-_MAX_LOG_ODDS))
    return -np.log(others)


def fit_preference(prior: Floats, evidence: Floats) -> Floats:
    """The preference for none, one and several labels that best explains the evidence.

    ``prior`` holds the classifier's log odds and ``evidence`` the answers' log likelihood ratios,
    both (n_tasks, n_labels). Up to a constant, a task's likelihood is the mean preference after
    its evidence over the mean preference before it. With no tasks the result is flat.
    """
    before, after = count_probabilities(prior), count_probabilities(prior + evidence)

    def loss(logs: Floats) -> tuple[float, Floats]:
        preference = np.exp(logs)
        old, new = before @ preference, after @ preference
        value = np.log(old / new).sum() + logs @ logs / (2 * _PRIOR_VARIANCE)
        return value, preference * ((1 / old) @ before - (1 / new) @ after) + logs / _PRIOR_VARIANCE

    best = optimize.minimize(loss, np.zeros(3), jac=True, method="L-BFGS-B", bounds=[(-6, 6)] * 3)
    return np.exp(best.x)


def coupled_probability(log_odds: Floats, preference: Floats) -> Floats:
    """Each label's probability given the task's other labels, shape (n_tasks, n_labels)."""
    return expit(log_odds + count_message(log_odds, preference))


def _odds(log_odds: Floats) -> Floats:
    return np.exp(np.clip(log_odds, -_MAX_LOG_ODDS, _MAX_LOG_ODDS))
