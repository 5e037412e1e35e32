"""What the paper's two learners share: a logistic classifier for each label, on the label code."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from macbook.answers import UNKNOWN, Answers, with_new_rows
from macbook.arrays import Floats, Ints
from macbook.errors import InputError, warn
from macbook.models.inputs import (
    in_models_codes,
    new_features,
    score_predictions,
    training_data,
)
from macbook.models.mac.label_code import LabelCode
from macbook.models.mac.solver import CLASSIFIER, LabelSolver


class LinearLearner(BaseEstimator, ABC):
    """A classifier for each label (Eq. 4). Subclasses say what an answer teaches it."""

    multilabel_only = True

    def __init__(
        self,
        alpha: float = 1.0,
        n_neighbors: int = 10,
        *,
        feature_map: Any = None,
        tol: float = 1e-4,
        max_iter: int = 5000,
    ) -> None:
        self.alpha = alpha
        self.n_neighbors = n_neighbors
        self.feature_map = feature_map
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, features: ArrayLike, answers: Any, gold: Any = None) -> Self:
        """Learn from the features of all tasks, answered or not, and the answers so far.

        Parameters
        ----------
        features : DataFrame or array (n_tasks, n_features)
            A DataFrame is matched by its index, and may add tasks to those of the answers, which
            ``answers_.tasks`` then lists last. Row i of an array belongs to task i.
            The paper scales each column to [0, 1].
        answers
            Multi-label answers, in any form that :func:`macbook.io.read_answers` takes.
        gold : 0/1 array or DataFrame (n_tasks, n_labels), optional
            The true labels of the initial set, NaN elsewhere. A DataFrame needs only those tasks.
            Without them there is no label code.
        """
        if not 0 < self.alpha < np.inf:
            raise InputError(f"alpha must be a number above zero, not {self.alpha}.")
        features, answers, self.gold_ = training_data(
            self, features, answers, gold, labels_only=True
        )
        self.cardinality_ = _cardinality(self.gold_, answers)
        self.answers_ = answers.take(slice(0))
        self.posterior_: Floats = np.full(self.gold_.shape, 0.5)
        self.n_iter_ = 0
        # For each label and task, the yes answers and all answers.
        self._tallies: Ints = np.zeros((2, *self.gold_.T.shape), dtype=np.intp)
        self._build_solvers(features)
        # Algorithm 1, line 6. With every label known, EM is plain logistic regression.
        initial = self.gold_[answers.task, answers.label] != UNKNOWN
        self._learn(answers.take(initial), every_label=True)
        self._learn(self.answers_.extend(answers.take(~initial)))
        return self

    def partial_fit(self, answers: Any) -> Self:
        """Add answers, and update the labels that they concern to convergence (line 17).

        An exact repeat of an answer that was seen before counts once.
        """
        check_is_fitted(self)
        self._learn(with_new_rows(self.answers_, in_models_codes(self, answers)))
        return self

    def predict_proba(self, features: ArrayLike) -> Floats:
        """Eq. 4: each label's probability for new instances, shape (n, n_labels)."""
        check_is_fitted(self)
        features = new_features(self, features)
        code = None if self.label_code_ is None else self.label_code_.transform(features)
        return expit(self._represent(features, code) @ self.coef_.T)

    def predict(self, features: ArrayLike) -> Ints:
        """0/1 labels for new instances, shape (n, n_labels)."""
        return (self.predict_proba(features) > 0.5).astype(np.intp)

    def score(self, features: ArrayLike, truth: Any) -> float:
        """The micro-F1 on new instances, whose ``truth`` is 0/1, shape (n, n_labels)."""
        return score_predictions(self, features, truth)

    def confusion(self, task: int, label: int) -> Floats:
        """Eq. 3 as a matrix for each worker, shape (n_workers, true class, answer)."""
        right = self.expertise(task, label)[:, None, None]
        return np.where(np.eye(2), right, 1 - right)

    @property
    def coef_(self) -> Floats:
        """The weights on the features, the code and last the intercept; a row for each label."""
        return np.array([solver.weights(CLASSIFIER) for solver in self._solvers])

    @abstractmethod
    def expertise(self, task: int, label: int) -> Floats:
        """Each worker's probability of answering this question rightly, shape (n_workers,)."""

    @abstractmethod
    def _observe(self, label: int, new: Answers) -> None:
        """Pass one label's new answers, already part of ``answers_``, on to its solver."""

    @abstractmethod
    def _infer(self, label: int, posterior: Floats) -> None:
        """Overwrite the classifier's probabilities (n_tasks,) where answers say more."""

    def _annotator_features(self, features: Floats, code: Floats | None) -> Floats:
        return with_intercept(features)

    def _represent(self, features: Floats, code: Floats | None) -> Floats:
        mapped = features if self.feature_map_ is None else self.feature_map_.transform(features)
        return with_intercept(mapped, code)

    def _build_solvers(self, features: Floats) -> None:
        known = self.gold_ != UNKNOWN
        self.label_code_, code = None, None
        initial = known.all(axis=1)
        n_neighbors = min(self.n_neighbors, int(initial.sum()))
        if n_neighbors < self.n_neighbors and known.any():
            warn(
                f"The label code's k is {self.n_neighbors}, but the tasks with gold for every "
                f"label number {n_neighbors}, so that was used; lower n_neighbors, or add gold."
            )
        if n_neighbors:
            self.label_code_ = LabelCode(n_neighbors)
            own_code = self.label_code_.fit_transform(features[initial], self.gold_[initial])
            code = self.label_code_.transform(features)
            code[initial] = own_code
        self.feature_map_ = None
        if self.feature_map is not None:
            self.feature_map_ = clone(self.feature_map).fit(features)
        inputs = self._represent(features, code), self._annotator_features(features, code)
        self._solvers = [LabelSolver(*inputs, self.alpha) for _ in known.T]
        for solver, is_known, truth in zip(self._solvers, known.T, self.gold_.T, strict=True):
            solver.set_known(np.flatnonzero(is_known), 2 * truth[is_known] - 1)

    def _learn(self, answers: Answers, every_label: bool = False) -> None:
        """Take in ``answers``, whose first rows are those seen before."""
        new = answers.take(slice(len(self.answers_), None))
        self.answers_ = answers
        np.add.at(self._tallies[0], (new.label, new.task), new.value)
        np.add.at(self._tallies[1], (new.label, new.task), 1)
        for label in range(answers.n_labels) if every_label else np.unique(new.label).tolist():
            solver = self._solvers[label]
            self._observe(label, new.take(new.label == label))
            self.n_iter_ += solver.solve(self.tol, self.max_iter)
            posterior = expit(solver.classifier_features @ solver.weights(CLASSIFIER))
            self._infer(label, posterior)
            truth = self.gold_[:, label]
            self.posterior_[:, label] = np.where(truth == UNKNOWN, posterior, truth)

    def _vote(self, label: int, tasks: Ints) -> Ints:
        """The majority's sign on ``tasks``: +1, -1, or 0 for a tie."""
        yes, total = self._tallies[:, label, tasks]
        return np.sign(2 * yes - total)


def with_intercept(features: Floats, code: Floats | None = None) -> Floats:
    """The features, the code if there is one, and a column of ones, side by side."""
    columns = [features] if code is None else [features, code]
    return np.hstack([*columns, np.ones((len(features), 1))])


def _cardinality(gold: Ints, answers: Answers) -> float:
    """The mean number of labels in the initial set. A label with no gold counts its yes answers."""
    total = 0.0
    for label, truth in enumerate(gold.T):
        known = truth[truth != UNKNOWN]
        seen = known if len(known) else answers.value[answers.label == label]
        total += seen.mean() if len(seen) else 0.0
    return total
