"""Whether a task's answers are independent given its class, and what to believe if they are not."""

import numpy as np
from scipy.special import expit, softmax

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


def discount(posterior: Floats, prior: Floats, n_answers: Floats, correlation: float) -> Floats:
    """The posterior if any two answers to a question have this ``correlation``, given its class.

    Then n answers are worth only n / (1 + (n - 1) * correlation) independent ones. The likeliest
    class keeps as much of its lead in log probability as the ``prior`` gave it, and the rest of the
    lead shrinks in that ratio, so it stays the likeliest.

    ``posterior`` and ``prior`` have shape (n_questions, n_classes), ``n_answers`` (n_questions,).

    Examples
    --------
    Odds of 81 to 1 from three answers become 9 to 1.

    >>> discount(np.array([[81, 1]]) / 82, np.array([[0.5, 0.5]]), np.array([3]), 0.5).round(3)
    array([[0.9, 0.1]])
    """
    design_effect = 1 + np.maximum(n_answers[:, None] - 1, 0) * correlation
    best = posterior.argmax(axis=1, keepdims=True)

    def lead(probabilities: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            logs = np.log(probabilities)
        return np.take_along_axis(logs, best, axis=1) - logs

    whole = lead(posterior)
    kept = np.clip(lead(prior), 0, whole)
    return softmax(-kept - (whole - kept) / design_effect, axis=1)
