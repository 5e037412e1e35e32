"""A fast update of one label's model, which ends where plain EM would stand still.

Multiply an annotator's features by the sign of their answer, and Eqs. 12 and 13 become one
formula. Each instance then has a *term* from the classifier and one from each answer, every term
has a score s, and the scores of an instance add up to the log odds u of its true label (Eq. 6).
The negative log posterior that EM lowers is

    Σ_terms log(1 + exp s) − Σ_instances log(1 + exp u) + λ/2 ‖θ‖²,

with u or 0 in place of log(1 + exp u) where the label is known to be yes or no. Its gradient is
the M-step's gradient, so its stationary points are EM's fixed points. L-BFGS finds one in a few
steps when it starts from the previous weights and from the M-step's inverse Hessians.
"""

import warnings
from collections import deque
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from macbook.arrays import Floats, Ints
from macbook.models.mac.head_start import settled_scores
from macbook.models.mac.regression import GrowingRegression

CLASSIFIER = -1
"""The key of the classifier among the regressions, whose other keys are workers."""

_MEMORY = 10
_STEPS_BETWEEN_REFRESHES = 80
_SMALLEST_STEP = 1e-10
_MOST_HEAD_STARTS = 12
"""Past this many changed instances, inverting the Hessians afresh beats updating them."""


class _Point(NamedTuple):
    """All regressions' coefficients end to end, their terms' scores, and what follows from them."""

    coefficients: Floats
    scores: Floats
    log_odds: Floats
    loss: float
    residuals: Floats


class LabelSolver:
    """The classifier and the annotators of one label, updated as observations arrive.

    Parameters
    ----------
    classifier_features, annotator_features : arrays (n_tasks, any)
        As in :class:`macbook.models.mac.em.LabelData`.
    alpha
        The precision λ of the Gaussian prior (Eq. 5).
    """

    def __init__(self, classifier_features: Floats, annotator_features: Floats, alpha: float):
        self.alpha = alpha
        self.classifier_features, self.annotator_features = classifier_features, annotator_features
        self.regressions: dict[int, GrowingRegression] = {}
        self.tasks: Ints = np.zeros(0, dtype=np.intp)
        self.log_odds: Floats = np.zeros(0)
        self._instance_of_task: dict[int, int] = {}
        self._instance_of_term: dict[int, Ints] = {}
        # +1 and -1 for a known yes and no, 0 for a hidden label.
        self._known: Ints = np.zeros(0, dtype=np.intp)
        self._steps_since_refresh = 0
        self._changed: dict[int, None] = {}

    def weights(self, key: int) -> Floats:
        """The weights of ``CLASSIFIER`` or of a worker; the prior's zeros if it has no data."""
        if key in self.regressions:
            return self.regressions[key].weights
        return np.zeros(self._features(key).shape[1])

    def set_known(self, tasks: Ints, signs: Ints) -> None:
        """Clamp true labels to +1 or -1, or release them with 0."""
        instances = self._instances(tasks)
        self._known[instances] = signs

    def add_answers(self, tasks: Ints, workers: Ints, signs: Ints) -> None:
        """Add answers of +1 or -1; all shapes (n_new,)."""
        instances = self._instances(tasks)
        for worker in np.unique(workers).tolist():
            theirs = workers == worker
            rows = self.annotator_features[tasks[theirs]] * signs[theirs, None]
            self._add_terms(worker, rows, instances[theirs])

    def solve(self, tol: float, max_iter: int) -> int:
        """Descend until one more step promises less than ``tol``, and count the steps taken.

        Afterwards ``log_odds`` holds Eq. 6's log odds for ``tasks``, ignoring the clamps.
        """
        if not self.regressions:
            return 0
        if len(self._changed) > _MOST_HEAD_STARTS:
            self._refresh()
        else:
            for instance in self._changed:
                self._head_start(instance)
        self._changed.clear()
        self._lay_out()
        coefficients = np.concatenate([part.coefficients for part in self.regressions.values()])
        point = self._point(coefficients, self._scores(coefficients))
        gradient = self._gradient(point)
        history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
        steps = 0
        while True:
            if self._steps_since_refresh >= _STEPS_BETWEEN_REFRESHES:
                self._store(point)
                self._refresh()
            direction = self._direction(gradient, history)
            promised = -float(gradient @ direction) / 2
            if 0 <= promised < tol:
                break
            better = self._line_search(point, direction, promised)
            if steps == max_iter or (better is None and not self._steps_since_refresh):
                message = f"The crowd model stopped short of convergence after {steps} steps."
                warnings.warn(message, ConvergenceWarning, stacklevel=2)
                break
            if better is None:
                history.clear()
                self._store(point)
                self._refresh()
                continue
            new_gradient = self._gradient(better)
            moved, turned = better.coefficients - point.coefficients, new_gradient - gradient
            # The loss is not convex, and L-BFGS can only use steps along which it curves upward.
            if (curvature := float(moved @ turned)) > 0:
                history.append((moved, turned, curvature))
            point, gradient = better, new_gradient
            steps += 1
            self._steps_since_refresh += 1
        self._store(point)
        return steps

    def _features(self, key: int) -> Floats:
        return self.classifier_features if key == CLASSIFIER else self.annotator_features

    def _instances(self, tasks: Ints) -> Ints:
        """Each task's place among those observed. A new task gets the classifier's term."""
        places, first_new = self._instance_of_task, len(self.tasks)
        new = [task for task in dict.fromkeys(tasks.tolist()) if task not in places]
        if new:
            places.update({task: first_new + offset for offset, task in enumerate(new)})
            self.tasks = np.append(self.tasks, new)
            self._known = np.append(self._known, np.zeros(len(new), dtype=np.intp))
            instances = np.arange(first_new, len(self.tasks))
            self._add_terms(CLASSIFIER, self.classifier_features[new], instances)
        found = [places[task] for task in tasks.tolist()]
        self._changed.update(dict.fromkeys(found))
        return np.array(found, dtype=np.intp)

    def _head_start(self, instance: int) -> None:
        # One term from each regression: the latest, if a worker answered twice.
        terms = [
            (part, row, *part.spring(row))
            for key, part in self.regressions.items()
            for row in (self._instance_of_term[key] == instance).nonzero()[0].tolist()[-1:]
        ]
        scores = settled_scores([spring for _, _, spring, _ in terms], self._known[instance])
        for (part, row, spring, direction), score in zip(terms, scores, strict=True):
            part.move(row, spring, direction, score)

    def _add_terms(self, key: int, rows: Floats, instances: Ints) -> None:
        if key not in self.regressions:
            self.regressions[key] = GrowingRegression(rows.shape[1], self.alpha)
            self._instance_of_term[key] = np.zeros(0, dtype=np.intp)
        self.regressions[key].append(rows)
        self._instance_of_term[key] = np.append(self._instance_of_term[key], instances)

    def _lay_out(self) -> None:
        """Find where each regression's coefficients and terms lie when set end to end."""
        self._parts: list[tuple[GrowingRegression, slice, slice]] = []
        width = n_terms = 0
        for part in self.regressions.values():
            own_coefficients = slice(width, width := width + len(part.coefficients))
            own_terms = slice(n_terms, n_terms := n_terms + part.n_rows)
            self._parts.append((part, own_coefficients, own_terms))
        self._owner = np.concatenate(list(self._instance_of_term.values()))
        self._hidden = np.flatnonzero(self._known == 0)
        self._known_yes = (self._known > 0).astype(float)

    def _scores(self, coefficients: Floats) -> Floats:
        return np.concatenate([part.rows @ coefficients[own] for part, own, _ in self._parts])

    def _point(self, coefficients: Floats, scores: Floats) -> _Point:
        log_odds = np.asarray(np.bincount(self._owner, scores), dtype=float)
        (fitted, p), (marginal, belief) = _softplus(scores), _softplus(log_odds[self._hidden])
        explained = marginal + self._known_yes @ log_odds
        loss = fitted - explained + self.alpha / 2 * (coefficients @ coefficients)
        posterior = self._known_yes.copy()
        posterior[self._hidden] = belief
        return _Point(coefficients, scores, log_odds, loss, p - posterior[self._owner])

    def _gradient(self, point: _Point) -> Floats:
        """Eqs. 12 and 13."""
        slopes = [point.residuals[terms] @ part.rows for part, _, terms in self._parts]
        return np.concatenate(slopes) + self.alpha * point.coefficients

    def _direction(self, gradient: Floats, history: deque[tuple[Floats, Floats, float]]) -> Floats:
        """The two-loop recursion of L-BFGS, around the M-step's inverse Hessians."""
        direction, shares = -gradient, []
        for moved, turned, curvature in reversed(history):
            shares.append(moved @ direction / curvature)
            direction -= shares[-1] * turned
        direction = np.concatenate(
            [part.newton_step(direction[own]) for part, own, _ in self._parts]
        )
        for moved, turned, curvature in history:
            direction += (shares.pop() - turned @ direction / curvature) * moved
        return direction

    def _line_search(self, point: _Point, direction: Floats, promised: float) -> _Point | None:
        """Halve the step until the loss falls. Scores are linear in it, so a trial is cheap."""
        score_change, step = self._scores(direction), 1.0
        while promised > 0 and step > _SMALLEST_STEP:
            trial = self._point(
                point.coefficients + step * direction, point.scores + step * score_change
            )
            if trial.loss < point.loss - 0.2 * step * promised:
                return trial
            step /= 2
        return None

    def _store(self, point: _Point) -> None:
        for part, own, terms in self._parts:
            part.coefficients, part.residuals = point.coefficients[own], point.residuals[terms]
        self.log_odds = point.log_odds

    def _refresh(self) -> None:
        for part in self.regressions.values():
            part.refresh()
        self._steps_since_refresh = 0


def _softplus(scores: Floats) -> tuple[float, Floats]:
    """The sum of log(1 + exp s) without overflow, and its slopes: the logistic function."""
    small = np.exp(-np.abs(scores))
    total = np.maximum(scores, 0).sum() + np.log(1 + small).sum()
    return float(total), np.maximum(small, scores > 0) / (1 + small)
