"""Simulated yes/no annotators. Kinds of crowd differ only in when a worker is right."""

from dataclasses import dataclass

import numpy as np

from macbook.arrays import Floats, Ints
from macbook.crowds.noise import keyed_uniform


@dataclass(frozen=True, eq=False)
class SimulatedCrowd:
    """Workers whose accuracy depends on which region a question lies in.

    Models and selectors see only :meth:`answer`. The attributes are the simulator's secrets, for
    scoring and for figures.

    Attributes
    ----------
    truth : int array (n_tasks, n_labels)
        The true labels, 0 or 1.
    region : int array (n_tasks, n_labels)
        The region of each question: a cluster, or simply its true label.
    accuracy : array (n_workers, n_regions)
        Each worker's probability of a right answer in each region.
    kind : str array (n_workers,)
        What sort of worker each one is.
    seed
        Fixes every answer.
    available : bool array (n_tasks, n_workers), optional
        Who can be asked about which task. By default, anyone.
    """

    truth: Ints
    region: Ints
    accuracy: Floats
    kind: np.ndarray
    seed: int
    available: np.ndarray | None = None

    @property
    def n_workers(self) -> int:
        """How many workers there are."""
        return len(self.accuracy)

    def true_expertise(self, task: Ints, label: Ints, worker: Ints) -> Floats:
        """The probability of a right answer to each query: what Eq. 2 tries to estimate."""
        return self.accuracy[worker, self.region[task, label]]

    def answer(self, task: Ints, label: Ints, worker: Ints) -> Ints:
        """0 or 1 for each query; the arguments broadcast together."""
        luck = keyed_uniform(self.seed, task, label, worker)
        truth = self.truth[task, label]
        return np.where(luck < self.true_expertise(task, label, worker), truth, 1 - truth)
