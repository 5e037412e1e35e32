"""A label prior that joins machines' probabilities to a classifier of the features.

A machine's probabilities are not taken at their word, and never count as answers. People's answers
decide how far they are to be believed, by Equation (14.6).
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize

from macbook.arrays import Floats, Ints
from macbook.models.parts import LabelPrior, Link

# Language models round small probabilities to 0, whose logarithm would drown all the others.
_LEAST_PROBABILITY = 1e-6
# The mean and standard deviation of each weight's Gaussian prior.
_ON_CLASSIFIER, _ON_PUPIL, _ON_LOGITS, _ON_CHOICE = (0.5, 0.3), (0.0, 0.5), (1.0, 0.7), (0.0, 0.7)
_ON_BIAS = (0.0, 0.5)


def machine_inputs(probabilities: Floats, link: Link) -> Floats:
    """A machine's logits, scaled to a mean square of 1, and its choices; (2, n_tasks, n_columns).

    The scaling removes the machine's temperature, so it does not matter how overconfident it is.
    Both are 0 where ``probabilities`` (n_tasks, n_columns) is NaN.
    """
    is_given = ~np.isnan(probabilities)
    logits = link.logits(
        np.nan_to_num(probabilities).clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    )
    choice = logits == logits.max(axis=1, keepdims=True) if link.exclusive else np.sign(logits)
    inputs = np.array([logits, choice]) * is_given
    if link.exclusive:
        inputs -= inputs.mean(axis=2, keepdims=True)
    size = np.sqrt((inputs**2).sum(axis=(1, 2), keepdims=True) / max(is_given.sum(), 1))
    return inputs / np.maximum(size, 1e-9)


class StackedPrior:
    """A weighted sum of the machines' logits and those of two classifiers.

    The ``classifier`` learns from the answers alone. The *pupil* learns from the machines too, and
    so carries what they know to new instances, for which they have given no probabilities.

    Parameters
    ----------
    make_classifier
        Gives a fresh label prior.
    predictions : array (n_machines, n_tasks, n_columns)
        Probabilities, with NaN where a machine gave none.
    """

    most_weight = 1.0

    def __init__(self, make_classifier: Callable[[], Any], predictions: Floats) -> None:
        self.classifier: Any = make_classifier()
        self.pupil: LabelPrior = make_classifier()
        self.predictions = predictions

    def start(self, features: Floats, n_columns: int, link: Link) -> None:
        self._link = link
        self._inputs = np.concatenate([machine_inputs(own, link) for own in self.predictions])
        self.classifier.start(features, n_columns, link)
        self.pupil.start(features, n_columns, link)

    def learn(self, evidence: Floats, max_sweeps: int, tol: float) -> int:
        n_sweeps = self.classifier.learn(evidence, max_sweeps, tol)
        # Before any answer, several machines together count as one.
        share = np.array([1 / len(self.predictions), 1])
        on_machines = [share * _ON_LOGITS, share * _ON_CHOICE] * len(self.predictions)
        of_machines = _Sum(self._inputs, on_machines, evidence, self._link)
        self.pupil.learn(evidence + of_machines(self._inputs, biased=False), max_sweeps, tol)
        learned = np.array([self.classifier.logits(), self.pupil.logits()])
        inputs, priors = np.r_[learned, self._inputs], [_ON_CLASSIFIER, _ON_PUPIL, *on_machines]
        self._with_machines = _Sum(inputs, priors, evidence, self._link)
        self._without = _Sum(learned, [_ON_CLASSIFIER] * 2, evidence, self._link)
        return n_sweeps

    def absorb(self, evidence: Floats, task: Ints, column: Ints) -> None:
        self.classifier.absorb(evidence, task, column)

    def logits(self) -> Floats:
        learned = np.array([self.classifier.logits(), self.pupil.logits()])
        has_machine = self._link.answered(np.abs(self._inputs).sum(axis=0))
        stacked = self._with_machines(np.r_[learned, self._inputs])
        return np.where(has_machine, stacked, self._without(learned))

    def unaided(self) -> Floats:
        return self._without(np.array([self.classifier.unaided(), self.pupil.unaided()]))

    def predict_logits(self, features: Floats) -> Floats:
        both = (self.classifier, self.pupil)
        return self._without(np.array([each.predict_logits(features) for each in both]))

    def leverage(self) -> Floats:
        return self.classifier.leverage()

    def overlap(self, label: int, task: int, others: Ints) -> Floats:
        return self.classifier.overlap(label, task, others)


class _Sum:
    """The weights of ``inputs`` (n_inputs, n_tasks, n_columns), and a bias for each column.

    They are the most probable ones, given the ``evidence`` of the answers and the ``priors``.
    """

    def __init__(self, inputs: Floats, priors: list[Any], evidence: Floats, link: Link) -> None:
        mean, deviation = np.transpose([*priors, *[_ON_BIAS] * evidence.shape[1]])
        rows, n = evidence.any(axis=1), len(inputs)
        inputs, evidence = inputs[:, rows], evidence[rows]

        def loss_and_gradient(values: Floats) -> tuple[float, Floats]:
            prior = np.tensordot(values[:n], inputs, 1) + values[n:]
            residual = link.probability(prior) - link.probability(prior + evidence)
            distance = (values - mean) / deviation
            slopes = np.r_[np.tensordot(inputs, residual, 2), residual.sum(axis=0)]
            loss = distance @ distance / 2 - link.log_likelihood(prior, evidence).sum()
            return loss, distance / deviation + slopes

        best = minimize(loss_and_gradient, mean, jac=True, method="L-BFGS-B").x
        self.weights, self.biases = best[:n], best[n:]

    def __call__(self, inputs: Floats, biased: bool = True) -> Floats:
        return np.tensordot(self.weights, inputs, 1) + biased * self.biases
