"""How many labels are wrong, as far as that can be said without an audit."""

import warnings
from typing import Any

import numpy as np
from scipy.special import ndtri

from macbook.aggregation import Aggregator, AutoAggregator, OrdinalModel
from macbook.aggregation.shared import MAX_ANSWER_CELLS
from macbook.answers import UNKNOWN
from macbook.arrays import Floats
from macbook.quality.audit.checks import open_questions
from macbook.quality.beliefs import Fitted, question_beliefs, written
from macbook.quality.intervals import Estimate

LEVEL = 0.9

MISJUDGEMENT = 0.1
"""The root mean square of ``arcsin √true - arcsin √estimated`` over the 21 public crowds."""


def error_range(model: Fitted, *, among: Any = None) -> Estimate:
    """The model's estimated error, and a range that holds the true one on nine crowds in ten.

    Mistakes that workers share leave little trace in their answers. So the range is not derived
    from the model, but measured on crowds whose truth is known: Equation (10.4). Models that take
    workers to be independent are far too sure, and the range for their labels is set by ``auto``.

    Parameters
    ----------
    model
        A fitted aggregator or learner.
    among
        The tasks to describe; by default all. Labels with gold count as right.

    Examples
    --------
    >>> from macbook.aggregation import AutoAggregator
    >>> from macbook.crowds.planted import plant_communities
    >>> from macbook.quality import error_range
    >>> crowd = plant_communities(2, n_workers=20, n_tasks=500, answers_per_task=3)
    >>> model = AutoAggregator().fit(crowd.answers)
    >>> _, low, high = error_range(model)
    >>> bool(low < (model.predict() != crowd.gold).mean() < high)
    True
    """
    is_among = open_questions(model.answers_, among)
    beliefs = question_beliefs(model.posterior_, model.answers_)
    error = float(1 - beliefs[is_among].max(axis=1).mean())
    unknown = np.flatnonzero(is_among & (model.gold_.ravel() == UNKNOWN))
    if not len(unknown):
        return Estimate(error, error, error)
    is_right = _wary_beliefs(model, beliefs)[unknown, written(beliefs[unknown])]
    low, high = plausible_errors(1 - is_right.mean(), len(unknown)) * len(unknown) / is_among.sum()
    return Estimate(error, min(float(low), error), max(float(high), error))


def plausible_errors(estimate: float, n_labels: int, misjudgement: float = MISJUDGEMENT) -> Floats:
    """Equation (10.4): the lowest and highest share of ``n_labels`` labels that may be wrong.

    On the scale of arcsin √share, the luck of n labels has the variance 1 / 4n whatever the share.

    Examples
    --------
    >>> plausible_errors(0.1, 1000).round(2)
    array([0.02, 0.22])
    """
    margin = ndtri((1 + LEVEL) / 2) * np.sqrt(misjudgement**2 + 1 / (4 * n_labels))
    ends = np.arcsin(np.sqrt(np.clip(estimate, 0, 1))) + np.array([-margin, margin])
    return np.sin(ends.clip(0, np.pi / 2)) ** 2


def _wary_beliefs(model: Fitted, own: Floats) -> Floats:
    """Beliefs that allow for shared mistakes, shape (n_questions, n_classes)."""
    answers, source = model.answers_, getattr(model, "model", model)
    # A scale's near misses, and what features predict, are beyond what `auto` could judge.
    if isinstance(source, AutoAggregator | OrdinalModel) or not isinstance(source, Aggregator):
        return own
    if max(len(answers), 4 * answers.n_classes) * answers.n_classes > MAX_ANSWER_CELLS:
        return own
    with warnings.catch_warnings(action="ignore"):
        judge = AutoAggregator().fit(answers, answers.decode_gold(model.gold_))
    return question_beliefs(judge.posterior_, answers)
