"""What the plain plans and the rivals share: a logistic regression, tuned by one rule.

The rule sees only the answers bought so far. It takes their majority votes for the truth, and picks
the preparation of the features and the regularisation whose cross-validated log loss is lowest.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import product
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler

from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Floats, Ints
from macbook.models.f1_rule import f1_threshold
from macbook.posterior import Posterior, clamp

Predictor = Callable[[Floats], Floats]
"""From prepared rows (n, n_features) to the probability of each class (n, n_classes)."""


def _signed_root(rows: Floats) -> Floats:
    return np.sign(rows) * np.sqrt(np.abs(rows))


PREPARATIONS = {
    "standardised": make_pipeline(StandardScaler(), Normalizer()),
    "centred": make_pipeline(StandardScaler(with_std=False), Normalizer()),
    "square roots": make_pipeline(
        FunctionTransformer(_signed_root), StandardScaler(with_std=False), Normalizer()
    ),
}
"""They suit columns in different units, embeddings, and counts. Each ends in rows of length 1."""

STRENGTHS = (1.0, 3.0, 10.0, 30.0, 100.0)
"""The candidates for scikit-learn's C, which is the variance of the weights' prior."""

_FOLDS = 3


class TunedModel(BaseEstimator, ABC):
    """A model that is fitted afresh to all the answers, one label at a time.

    It is tuned again whenever the answers have doubled. With ``tune=False`` it keeps the first
    preparation and C = 10.

    Attributes
    ----------
    posterior_ : array (n_tasks, n_classes), or (n_tasks, n_labels) in multi-label work
    predicted_ : array (n_tasks, n_labels, n_classes)
        The classifier's own probabilities for the tasks.
    preparation_, strength_
        What the rule chose.
    """

    def __init__(self, tune: bool = True) -> None:
        self.tune = tune

    @abstractmethod
    def fit_label(self, label: int, answers: Answers, gold: Ints) -> tuple[Floats, Predictor]:
        """One label's posterior (n_tasks, n_classes) and classifier, from ``rows_``."""

    def fit(self, features: Floats, answers: Answers, gold: Any = None) -> Self:
        """Learn from the features of all tasks and the answers so far, which may be none."""
        self.answers_, self.gold_ = answers.take(slice(0)), answers.encode_gold(gold)
        self._steps = {name: clone(steps).fit(features) for name, steps in PREPARATIONS.items()}
        self._rows = {name: steps.transform(features) for name, steps in self._steps.items()}
        self.preparation_, self.strength_, self._n_tuned = next(iter(PREPARATIONS)), 10.0, 0
        return self.partial_fit(answers)

    def partial_fit(self, answers: Answers) -> Self:
        """Add answers, and fit again."""
        seen = self.answers_ = self.answers_.extend(answers)
        if self.tune and len(seen) > 1.9 * self._n_tuned:
            self._n_tuned = len(seen)
            self.preparation_, self.strength_ = min(
                product(PREPARATIONS, STRENGTHS), key=lambda choice: self._loss(*choice)
            )
        self.rows_ = self._rows[self.preparation_]
        fits = map(self.fit_label, range(seen.n_labels), seen.by_label(), self.gold_.T)
        posteriors, self._predictors = zip(*fits, strict=True)
        beliefs = np.stack(posteriors, axis=1).reshape(seen.n_questions, seen.n_classes)
        self.posterior_ = Posterior.from_array(seen, clamp(beliefs, self.gold_.ravel())).array
        self.predicted_ = self._probabilities(self.rows_)
        return self

    def predict(self, features: Floats) -> np.ndarray:
        """As :meth:`macbook.models.Learner.predict`, with the same cut in multi-label work."""
        found = self._probabilities(self._steps[self.preparation_].transform(features))
        if not self.answers_.multilabel:
            return self.answers_.classes.to_numpy()[found[:, 0].argmax(axis=1)]
        return (found[..., 1] > f1_threshold(self.predicted_[..., 1])).astype(np.intp)

    def _probabilities(self, rows: Floats) -> Floats:
        return np.stack([predictor(rows) for predictor in self._predictors], axis=1)

    def _loss(self, preparation: str, strength: float) -> float:
        loss, n_classes = 0.0, self.answers_.n_classes
        for answers, gold in zip(self.answers_.by_label(), self.gold_.T, strict=True):
            tasks, classes = majority(answers, gold)
            rows, fold = self._rows[preparation][tasks], np.arange(len(tasks)) % _FOLDS
            for is_out in (fold == each for each in np.unique(fold)):
                predictor = logistic(rows[~is_out], classes[~is_out], n_classes, strength)
                chances = predictor(rows[is_out])[np.arange(is_out.sum()), classes[is_out]]
                loss -= np.log(chances).sum()
        return loss


def majority(answers: Answers, gold: Ints) -> tuple[Ints, Ints]:
    """The tasks of one label that have gold or a clear majority, and their classes."""
    votes = answers.counts()[:, 0]
    is_clear = (votes == votes.max(axis=1, keepdims=True)).sum(axis=1) == 1
    tasks = np.flatnonzero(is_clear | (gold != UNKNOWN))
    return tasks, np.where(gold == UNKNOWN, votes.argmax(axis=1), gold)[tasks]


def logistic(rows: Floats, classes: Ints, n_classes: int, strength: float) -> Predictor:
    """A logistic regression that allows for classes which it has not seen yet."""
    seen, fitted = np.unique(classes), None
    if len(seen) > 1:
        with warnings.catch_warnings(action="ignore", category=(ConvergenceWarning, UserWarning)):
            fitted = LogisticRegression(C=strength).fit(rows, classes)

    def predictor(new: Floats) -> Floats:
        # One imagined example is shared evenly among the classes, so that none is ruled out.
        counts = np.full((len(new), n_classes), 1 / n_classes)
        counts[:, seen] += len(classes) * (1 if fitted is None else fitted.predict_proba(new))
        return counts / (len(classes) + 1)

    return predictor
