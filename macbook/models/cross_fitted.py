"""Any scikit-learn classifier as a learner's label prior."""

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier

from macbook.arrays import Bools, Floats, Ints, categorical_draws
from macbook.errors import InputError
from macbook.models.parts import Link

N_FOLDS = 5
# Trees and neighbours give probabilities of 0, which no answer could overturn.
_LEAST_PROBABILITY = 0.001


class CrossFitted:
    """Five copies of a classifier for each label, each trained without one fold of the tasks.

    A task with answers gets its prior from the copy that never saw it, so it cannot vouch for
    itself. Any other instance gets the mean of all five. Such classifiers take no soft labels,
    so each copy learns classes that are drawn from what the answers alone suggest.
    """

    # Those draws, and a classifier's own regularisation, often leave it less sure than it could be.
    most_weight = 2.0

    def __init__(self, classifier: BaseEstimator, random_state: int | None) -> None:
        self.classifier, self.random_state = classifier, random_state

    def start(self, features: Floats, n_columns: int, link: Link) -> None:
        self._features, self._link, self._n_columns = features, link, n_columns
        rng = np.random.default_rng(self.random_state)
        self._fold, self._seed = rng.permutation(len(features)) % N_FOLDS, rng.integers(2**32)
        self._copies: list[list[BaseEstimator]] = []
        self._logits: Floats = np.zeros((len(features), n_columns))

    def learn(self, evidence: Floats, max_sweeps: int, tol: float) -> int:
        if not evidence.any():
            return 0
        belief = self._link.probability(self._link.logits(self._link.shares(evidence)) + evidence)
        is_answered = self._link.answered(evidence)
        rng, self._copies = np.random.default_rng(self._seed), []
        for fold in range(N_FOLDS):
            draw = rng.random(is_answered.shape)
            if self._link.exclusive:
                classes = categorical_draws(belief, draw[:, 0])[:, None]
            else:
                classes = (draw < belief).astype(np.intp)
            rows = is_answered & (self._fold != fold)[:, None]
            self._copies.append([*map(self._fitted, rows.T, classes.T)])
        by_fold = self._by_fold(self._features)
        held_out = by_fold[self._fold, np.arange(len(evidence))]
        self._logits = self._link.logits(np.where(is_answered, held_out, by_fold.mean(axis=0)))
        return 0

    def absorb(self, evidence: Floats, task: Ints, column: Ints) -> None:
        """Such a classifier learns only when it is fitted afresh."""

    def logits(self) -> Floats:
        return self._logits

    unaided = logits

    def predict_logits(self, features: Floats) -> Floats:
        if not self._copies:
            return np.zeros((len(features), self._n_columns))
        return self._link.logits(self._by_fold(features).mean(axis=0))

    def _fitted(self, rows: Bools, classes: Ints) -> BaseEstimator:
        if len(np.unique(classes[rows])) < 2:
            # There is nothing to tell apart yet, so every class is given the same chance.
            every = np.arange(self._n_columns if self._link.exclusive else 2)
            return DummyClassifier().fit(every[:, None], every)
        try:
            return clone(self.classifier).fit(self._features[rows], classes[rows])
        except ValueError as error:
            name, size = type(self.classifier).__name__, rows.sum()
            raise InputError(f"{name} could not learn from {size} tasks: {error}") from error

    def _by_fold(self, features: Floats) -> Floats:
        """Each fold's probabilities, shape (n_folds, n_rows, n_columns)."""
        found = np.zeros((N_FOLDS, len(features), self._n_columns))
        for own, copies in zip(found, self._copies, strict=True):
            for label, copy in enumerate(copies):
                if self._link.exclusive:
                    own[:, copy.classes_] = copy.predict_proba(features)
                else:
                    own[:, label] = copy.predict_proba(features)[:, 1]
        return found.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
