"""Which questions are still open: the bookkeeping of Algorithm 1, lines 13 to 15."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Bools, Floats, Ints
from macbook.errors import InputError


class Query(NamedTuple):
    """Ask ``worker`` about ``label`` of ``task``. In single-label work ``label`` is 0."""

    task: int
    label: int
    worker: int


class Pool:
    """The queries that may still be made.

    Memory grows with tasks × labels and with the queries made, never with their product with the
    workers.

    Parameters
    ----------
    answers
        Names the tasks, labels and workers. Its rows are queries that were made already.
    gold
        Known true labels, as in :meth:`macbook.Answers.encode_gold`. These are never asked about.
    available : dense or sparse bool array (n_tasks, n_workers), optional
        Who may be asked about which task. By default, anyone about any.
    capacity : array (n_workers,), optional
        How many more queries each worker accepts. By default, any number.
    cost : array (n_workers,), optional
        The price of one answer, for selectors that weigh it. By default 1.

    Attributes
    ----------
    remaining : int array (n_tasks, n_labels)
        How many workers can still be asked each question.
    asked : int array (n_tasks, n_labels)
        How often each question has been asked.
    workload : int array (n_workers,)
        How often each worker has been asked.
    """

    def __init__(
        self,
        answers: Answers,
        gold: Any = None,
        *,
        available: Any = None,
        capacity: ArrayLike | None = None,
        cost: ArrayLike | None = None,
    ) -> None:
        self.n_tasks, self.n_labels = answers.n_tasks, answers.n_labels
        self.n_workers = answers.n_workers
        self.capacity = self._per_worker("capacity", capacity, default=np.inf)
        self.cost = self._per_worker("cost", cost, default=1.0)
        self._available = None if available is None else sparse.csr_array(available, dtype=bool)
        if self._available is not None and self._available.shape != (self.n_tasks, self.n_workers):
            raise InputError("Availability needs a row for each task and a column for each worker.")
        self._unknown = answers.encode_gold(gold) == UNKNOWN
        self._history_by_question = sparse.csr_array(
            (
                np.ones(len(answers), dtype=bool),
                (answers.task * self.n_labels + answers.label, answers.worker),
            ),
            shape=(self.n_tasks * self.n_labels, self.n_workers),
        )
        self._taken: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        self.asked: Ints = answers.counts().sum(axis=2)
        self.workload: Ints = np.bincount(answers.worker, minlength=self.n_workers)
        self.remaining: Ints = np.zeros_like(self.asked)
        self._count(self.capacity >= 1, sign=1)

    def __len__(self) -> int:
        """How many (task, label, worker) triples are open, capacities aside."""
        return int(self.remaining.sum())

    @property
    def price(self) -> Floats:
        """The costs, raised to a tenth of their mean, or a free worker would get every query."""
        return np.maximum(self.cost, self.cost.sum() / max(1, 10 * self.n_workers) or 1.0)

    def open_workers(self, task: int, label: int) -> Ints:
        """The workers who can still be asked about ``label`` of ``task``."""
        is_open = (self.capacity >= 1) & self._unknown[task, label]
        if self._available is not None:
            is_open &= _row(self._available, task)
        is_open &= ~_row(self._history_by_question, task * self.n_labels + label)
        is_open[self._taken.get((task, label), [])] = False
        return np.flatnonzero(is_open)

    def take(self, query: Query) -> None:
        """Record that ``query`` is being made, so that it is never offered again."""
        task, label, worker = query
        if min(query) < 0 or worker not in self.open_workers(task, label):
            raise InputError(f"{query} is not open: it was made already or is not allowed.")
        self._taken[task, label].append(worker)
        self.asked[task, label] += 1
        self.remaining[task, label] -= 1
        self.workload[worker] += 1
        self.capacity[worker] -= 1
        if self.capacity[worker] < 1:
            self._count(np.arange(self.n_workers) == worker, sign=-1)

    def _count(self, workers: Bools, sign: int) -> None:
        """Add the questions that ``workers`` could take to ``remaining``, or remove them."""
        made = self._history_by_question[:, np.flatnonzero(workers)].tocoo()
        pairs = [(t, k, w) for (t, k), who in self._taken.items() for w in who if workers[w]]
        task, label, worker = np.concatenate(
            [
                np.array(pairs, dtype=np.intp).reshape(-1, 3).T,
                [*np.divmod(made.row, self.n_labels), np.flatnonzero(workers)[made.col]],
            ],
            axis=1,
        )
        if self._available is None:
            reach, counted = np.full(self.n_tasks, workers.sum()), np.ones(len(task), dtype=bool)
        else:
            reach = self._available @ workers.astype(np.intp)
            counted = self._available[task, worker] if len(task) else np.ones(0, dtype=bool)
        could_take = np.repeat(reach[:, None], self.n_labels, axis=1)
        np.subtract.at(could_take, (task[counted], label[counted]), 1)
        self.remaining += sign * could_take * self._unknown

    def _per_worker(self, name: str, given: ArrayLike | None, default: float) -> Floats:
        values = np.full(self.n_workers, default) if given is None else np.array(given, dtype=float)
        if values.shape != (self.n_workers,) or not (values >= 0).all():
            raise InputError(f"The {name} needs one number, zero or more, for each worker.")
        return values


def _row(matrix: sparse.csr_array, row: int) -> Bools:
    """One row as a dense mask. SciPy's own indexing costs more than a whole query."""
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    mask = np.zeros(matrix.shape[1], dtype=bool)
    mask[matrix.indices[span]] = matrix.data[span]
    return mask
