"""Whether a task's answers are independent given its class, and what to believe if they are not."""

import numpy as np
from scipy.special import expit

from macbook.aggregation.auto_questions import AnswerKinds
from macbook.arrays import Floats

NEGLIGIBLE_CORRELATION = 0.005
"""Added to the standard error, so that a huge crowd does not make a trifle significant."""


def dependence(kinds: AnswerKinds, accuracy: Floats, posterior: Floats) -> float:
    """How far to believe, from 0 to 1, that workers tend to be wrong on the same tasks.

    An answer's residual is 1 if it is right, or 0, less its worker's ``accuracy`` (n_kinds,
    n_classes). If answers are independent, the product of two residuals of one question averages
    zero under ``posterior`` (n_questions, n_classes). The belief passes a half where the sum of
    these products lies two standard errors above zero.
    """

    def over_pairs(values: Floats) -> Floats:
        products = (kinds.matrix @ values) ** 2 - kinds.matrix @ values**2
        return np.einsum("qc,qc->q", posterior, products)

    if kinds.n_answers.max(initial=0) < 2:
        return 0.0
    observed = over_pairs(kinds.is_right - accuracy)
    if_identical = over_pairs(np.sqrt(accuracy * (1 - accuracy))).sum()
    error = np.hypot(np.linalg.norm(observed), NEGLIGIBLE_CORRELATION * if_identical)
    return float(expit(2 * (observed.sum() / error - 2)))


def design_effect(n_answers: Floats, correlation: float) -> Floats:
    """How many correlated answers it takes to be worth one independent answer.

    Examples
    --------
    >>> design_effect(np.array([0, 1, 2, 11]), correlation=0.5).tolist()
    [1.0, 1.0, 1.5, 6.0]
    """
    return 1 + np.maximum(n_answers - 1, 0) * correlation
