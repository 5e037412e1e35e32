"""How often a batch has already asked about a task, or about a near-copy of it."""

import numpy as np
from sklearn.utils import gen_batches

from macbook.arrays import Bools, Floats, Ints

# Tasks are near-copies within this share of the typical distance between two tasks.
_NEAR = 0.1
# Earlier queries beyond this many are sampled, or the time would grow with the batch's square.
_MAX_COMPARED = 5000
_PAIRS_AT_ONCE = 1_000_000


class TaskLoad:
    """Counts the batch's queries on each task. The counts are right for the tasks being watched.

    Parameters
    ----------
    features : array (n_tasks, n_features), or None
        If given, a query also counts against its task's near-copies.

    Attributes
    ----------
    count : array (n_tasks,)
    """

    def __init__(self, n_tasks: int, features: Floats | None) -> None:
        self.count = np.zeros(n_tasks)
        self._asked: list[int] = []
        self._own = np.zeros(n_tasks, dtype=np.int32)
        self._square_radius = 0.0
        if features is not None:
            self._features, self._low = features, features.min(axis=0)
            spread = np.ptp(features, axis=0)
            self._spread = np.where(spread > 0, spread, 1.0)
            sample = self._scaled(np.arange(0, n_tasks, -(-n_tasks // _MAX_COMPARED)))
            self._square_radius = _NEAR**2 * 2 * sample.var(axis=0).sum()

    def watch(self, tasks: Ints) -> None:
        """Bring the counts of these distinct ``tasks`` up to date, and keep them so."""
        if not self._square_radius:
            return
        self._watched, self._points = tasks, self._scaled(tasks)
        self._square_norms = (self._points**2).sum(axis=1)
        self.count[tasks] = self._own[tasks]
        if self._asked:
            step = -(-len(self._asked) // _MAX_COMPARED)
            sample = np.array(self._asked[::step])
            for some in gen_batches(len(sample), max(_PAIRS_AT_ONCE // len(tasks), 1)):
                self.count[tasks] += step * self._are_copies(sample[some]).sum(axis=0)

    def add(self, task: int) -> None:
        """Count one more query on ``task``."""
        self.count[task] += 1
        if self._square_radius:
            self._asked.append(task)
            self._own[task] += 1
            self.count[self._watched] += self._are_copies(np.array([task]))[0]

    def _scaled(self, tasks: Ints) -> Floats:
        return (self._features[tasks] - self._low) / self._spread

    def _are_copies(self, tasks: Ints) -> Bools:
        """Which other watched tasks lie near each of ``tasks``, shape (n_tasks, n_watched)."""
        points = self._scaled(tasks)
        # |a - b|² = |a|² - 2 a·b + |b|², which takes one matrix product.
        square_distance = (-2 * points) @ self._points.T
        square_distance += self._square_norms
        square_distance += (points**2).sum(axis=1, keepdims=True)
        return (square_distance <= self._square_radius) & (tasks[:, None] != self._watched)
