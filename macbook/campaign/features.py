"""Any aggregator, helped by a classifier as far as the answers bear the classifier out."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_expit, log_softmax, softmax
from sklearn.base import clone

from macbook.aggregation import Aggregator, AutoAggregator
from macbook.aggregation.confusion import ConfusionAggregator, normalised
from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Bools, Floats, Ints
from macbook.models import KernelFeatures
from macbook.models.probit import ProbitClassifier

_WEIGHTS = np.linspace(0, 2, 21)
# How much likelier, as a log, the features must make the answers before they get any say. Noise
# seldom reaches the first bar. Where there is no answer there is little to spoil, so one is lower.
_GAIN_TO_OVERRULE, _GAIN_TO_GUESS = 4.0, 1.0
_REVISIONS = 2
_SHARE_STEPS = 30
_TINY = 1e-12


class FeatureAggregator(Aggregator):
    """Replaces an aggregator's class shares by a prior for each task, taken from its features.

    The aggregator says how likely a task's answers are under each class. A kernel classifier
    learns from those likelihoods, and predicts each task with its own answers left out, so that
    nothing counts twice. Its say is learned from how well it predicts the answers. Features
    that tell nothing get none, and then the merged labels are the aggregator's.

    Parameters
    ----------
    aggregator
        The model of the workers.
    features : array (n_tasks, n_features)
        Row i belongs to task i of the answers given to ``fit``.

    Attributes
    ----------
    aggregator_ : Aggregator
        The fitted copy.
    weights_, guess_weights_ : arrays (n_labels,)
        The classifier's say on questions with answers and without: 0 for none, 1 for its
        probabilities as they stand.
    """

    def __init__(self, aggregator: Aggregator, features: Floats) -> None:
        self.aggregator = aggregator
        self.features = features

    def confusion(self, task: int, label: int = 0) -> Floats:
        """The aggregator's confusion matrices, shape (n_workers, true class, answer)."""
        return self.aggregator_.confusion(task, label)

    def workers_table(self) -> pd.DataFrame:
        """The aggregator's table of workers."""
        return self.aggregator_.workers_table()

    def _fit_labels(self, answers: Answers, gold: Ints, previous: list[Any]) -> list[Any]:
        known = _named(gold, answers)
        self.aggregator_ = model = clone(self.aggregator).fit(answers, known)
        self.weights_ = self.guess_weights_ = np.zeros(answers.n_labels)
        informed = answers.counts().any(axis=2) | (gold != UNKNOWN)
        if answers.n_classes < 2 or not informed.any():
            return model.fits_

        # These logs have shape (n_tasks or 1, n_labels, n_classes).
        shares = np.log([[fit.class_shares for fit in model.fits_]])
        assumed = shares if isinstance(model, ConfusionAggregator) else 0.0
        likelihood = (_log_posterior(model) - assumed) * informed[..., None]
        classifier = _Classifier(self.features, shares)
        prior = self._prior(classifier, likelihood, informed)
        if not self.guess_weights_.any():
            return model.fits_

        # This model can judge its workers against the classifier, which then learns more in turn.
        revisable = isinstance(model, AutoAggregator) and self.weights_.any()
        for _ in range(_REVISIONS if revisable else 0):
            model.fit(answers, known, np.exp(prior[..., 1] if answers.multilabel else prior[:, 0]))
            revised = (_log_posterior(model) - prior) * informed[..., None]
            likelihood = np.where((gold == UNKNOWN)[..., None], revised, likelihood)
            prior = self._prior(classifier, likelihood, informed)

        posterior = softmax(prior + likelihood, axis=2)
        posterior[gold != UNKNOWN] = np.eye(answers.n_classes)[gold[gold != UNKNOWN]]
        return [replace(fit, posterior=posterior[:, at]) for at, fit in enumerate(model.fits_)]

    def _prior(self, classifier: _Classifier, log_likelihood: Floats, informed: Bools) -> Floats:
        """Train the classifier, settle its say, and return each question's log prior."""
        lift, shares = classifier.lift(log_likelihood), classifier.log_shares
        gains = _gains(shares, lift, log_likelihood)
        gain, chances = gains.max(axis=0), softmax(gains, axis=0)
        # Features that help several labels a little are no accident either.
        together = np.sum(gain - 1) + 1 > _GAIN_TO_OVERRULE
        self.weights_ = _WEIGHTS @ chances * (together | (gain > _GAIN_TO_OVERRULE))
        self.guess_weights_ = _WEIGHTS @ chances * (together | (gain > _GAIN_TO_GUESS))
        # The likeliest weight alone would be too sure of itself while there are few answers.
        prior = sum(
            chance[:, None] * softmax(shares + weight * lift, axis=2)
            for weight, chance in zip(_WEIGHTS, chances, strict=True)
        )
        has_say = np.where(informed, self.weights_, self.guess_weights_) > 0
        return np.where(has_say[..., None], np.log(np.maximum(prior, _TINY)), shares)


class _Classifier:
    """One probit classifier for each yes/no label, or for each of three or more classes."""

    def __init__(self, features: Floats, log_shares: Floats) -> None:
        self.log_shares = log_shares
        _, n_labels, n_classes = log_shares.shape
        self.two_classes = n_classes == 2
        self.probit = ProbitClassifier(
            KernelFeatures().fit_transform(features), n_labels if self.two_classes else n_classes
        )

    def lift(self, log_likelihood: Floats) -> Floats:
        """What a task's features add to the log class shares, by the other tasks' answers.

        Both arrays have shape (n_tasks, n_labels, n_classes).
        """
        if self.two_classes:
            odds = self.probit.fit(log_likelihood[..., 1] - log_likelihood[..., 0]).log_odds()
            return log_expit(np.stack([-odds, odds], axis=2)) - self.log_shares
        evidence = _against_the_rest(log_likelihood[:, 0], np.exp(self.log_shares[0, 0]))
        odds = self.probit.fit(evidence).log_odds()
        return log_softmax(odds, axis=1)[:, None] - self.log_shares


def _named(gold: Ints, answers: Answers) -> Any:
    """Gold codes in the form that ``fit`` takes."""
    if answers.multilabel:
        return pd.DataFrame(np.where(gold == UNKNOWN, np.nan, gold), answers.tasks, answers.labels)
    known = np.flatnonzero(gold[:, 0] != UNKNOWN)
    return pd.Series(answers.classes[gold[known, 0]], index=answers.tasks[known])


def _log_posterior(model: Aggregator) -> Floats:
    return np.log(np.stack([fit.posterior for fit in model.fits_], axis=1).clip(_TINY))


def _against_the_rest(log_likelihood: Floats, shares: Floats) -> Floats:
    """How much likelier the answers are under each class than under the others, as a log."""
    rest = np.exp(log_likelihood) @ (shares[:, None] * (1 - np.eye(len(shares)))) / (1 - shares)
    return np.where(log_likelihood.any(axis=1, keepdims=True), log_likelihood - np.log(rest), 0.0)


def _gains(log_shares: Floats, lift: Floats, log_likelihood: Floats) -> Floats:
    """How much likelier each weight of ``lift`` makes the answers: logs, (n_weights, n_labels)."""
    heard = log_likelihood.any(axis=(1, 2))
    if not heard.any():
        return np.zeros((len(_WEIGHTS), lift.shape[1]))
    lift, likelihood = lift[heard], np.exp(log_likelihood[heard])
    priors = (softmax(log_shares + weight * lift, axis=2) for weight in _WEIGHTS)
    evidence = np.array([np.log((prior * likelihood).sum(axis=2)).sum(axis=0) for prior in priors])
    # The rival is the best prior that all tasks share, or a mere shift in it would pass for skill.
    common = np.exp(log_shares)
    for _ in range(_SHARE_STEPS):
        common = normalised(common * likelihood).mean(axis=0)
    return evidence - np.log((common * likelihood).sum(axis=2)).sum(axis=0)
