"""How many labels are wrong, as far as that can be said without an audit."""

import warnings
from typing import Any

import numpy as np
from scipy.special import ndtri

from macbook.aggregation import AutoAggregator
from macbook.aggregation.pooling import MAX_ANSWER_CELLS, answer_cells
from macbook.arrays import Floats
from macbook.fitted import Fitted
from macbook.quality.audit.checks import open_questions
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
    beliefs = model.beliefs_
    error = float(1 - beliefs.confidence[is_among].mean())
    unknown = np.flatnonzero(is_among & ~beliefs.is_known)
    if not len(unknown):
        return Estimate(error, error, error)
    is_right = _cautious_model(model).beliefs_.probabilities[unknown, beliefs.chosen[unknown]]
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


def _cautious_model(model: Fitted) -> Fitted:
    """The model itself if it allows for shared mistakes, and otherwise ``auto``."""
    answers = model.answers_
    if not model.assumes_independence or answer_cells(answers) > MAX_ANSWER_CELLS:
        return model
    with warnings.catch_warnings(action="ignore"):
        return AutoAggregator().fit(answers, answers.decode_gold(model.gold_))
