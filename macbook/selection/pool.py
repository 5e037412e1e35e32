"""Which questions are still open: the bookkeeping of Algorithm 1, lines 13 to 15."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from macbook.alignment import columns_in_order, in_order
from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Bools, Floats, Ints
from macbook.errors import InputError

# Open queries are totalled in blocks of this many questions, so that one is found without a scan.
_BLOCK = 1024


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
    available : DataFrame, or dense or sparse bool array (n_tasks, n_workers), optional
        Who may be asked about which task. By default, anyone about any. An array may instead have
        a row for each question, numbered ``task * n_labels + label``.
    capacity : Series by worker, or array (n_workers,), optional
        How many more queries each worker accepts. By default, any number.
    cost : Series by worker, or array (n_workers,), optional
        The price of one answer, for selectors that weigh it. By default 1.
    budget
        The most that the queries may cost together. A worker is closed once they cost more than
        what is left, so no selector can overspend.

    Attributes
    ----------
    names : Answers
        The tasks, labels and workers, with no rows.
    asked : int array (n_tasks, n_labels)
        How often each question has been asked.
    workload : int array (n_workers,)
        How often each worker has been asked.
    capacity : array (n_workers,)
        How many more queries each worker accepts; 0 for one who can no longer be paid.
    available : sparse bool array, or None
    n_taken, spent
        The number and the cost of the queries taken from this pool.
    """

    def __init__(
        self,
        answers: Answers,
        gold: Any = None,
        *,
        available: Any = None,
        capacity: ArrayLike | None = None,
        cost: ArrayLike | None = None,
        budget: float = np.inf,
    ) -> None:
        self.n_tasks, self.n_labels = answers.n_tasks, answers.n_labels
        self.n_workers, self.names = answers.n_workers, answers.take(slice(0))
        self._room = self._per_worker("capacity", capacity, default=np.inf)
        self.cost = self._per_worker("cost", cost, default=1.0)
        if isinstance(available, pd.DataFrame):
            available = answers.by_task(available, "the availability")
            available = columns_in_order(available, answers.workers, "the availability", "worker")
        self.available, self._unknown = None, answers.encode_gold(gold) == UNKNOWN
        if available is not None:
            self.available = sparse.csr_array(available, dtype=bool, copy=True)
            self.available.eliminate_zeros()
            n_rows, n_columns = self.available.shape
            if n_columns != self.n_workers or n_rows not in (self.n_tasks, self._unknown.size):
                raise InputError(
                    "Availability needs a row for each task and a column for each worker."
                )
            self._questions_per_row = 1 if n_rows == self._unknown.size else self.n_labels
        question = answers.question
        self._history_by_question = sparse.csr_array(
            (np.ones(len(answers), dtype=bool), (question, answers.worker)),
            shape=(self._unknown.size, self.n_workers),
        )
        self._history_by_worker = self._history_by_question.T.tocsr()
        self._taken_by_question: defaultdict[int, list[int]] = defaultdict(list)
        self._taken_by_worker: defaultdict[int, list[int]] = defaultdict(list)
        asked = np.bincount(question, minlength=self._unknown.size)
        self.asked: Ints = asked.astype(np.int32).reshape(self._unknown.shape)
        self.workload: Ints = np.bincount(answers.worker, minlength=self.n_workers)
        self._remaining: Ints = np.zeros_like(self.asked)
        self._just_full: list[int] = []
        self.capacity, self.n_taken, self.spent = np.zeros(self.n_workers), 0, 0.0
        self._dearest = self.cost.max(initial=0)
        self.set_budget(budget)

    def __len__(self) -> int:
        """How many (task, label, worker) triples are open, capacities aside."""
        self._drop_full_workers()
        return int(self._block_totals.sum())

    @property
    def remaining(self) -> Ints:
        """How many workers can still be asked each question, shape (n_tasks, n_labels)."""
        self._drop_full_workers()
        return self._remaining

    @property
    def price(self) -> Floats:
        """The costs, raised to a tenth of their mean, or a free worker would get every query."""
        return np.maximum(self.cost, self.cost.sum() / max(1, 10 * self.n_workers) or 1.0)

    @property
    def budget_left(self) -> float:
        """What further queries may cost."""
        return max(self._budget - self.spent, 0.0)

    def set_budget(self, budget: float) -> None:
        """Limit the cost of all the queries taken, the earlier ones included."""
        self._drop_full_workers()
        self._budget, was_open = budget, self.capacity >= 1
        self.capacity = np.where(self._is_affordable(), self._room, 0)
        self._count(np.flatnonzero(~was_open & (self.capacity >= 1)), sign=1)
        self._just_full = np.flatnonzero(was_open & (self.capacity < 1)).tolist()

    def open_workers(self, task: int, label: int) -> Ints:
        """The workers who can still be asked about ``label`` of ``task``."""
        return np.flatnonzero(self.is_open(task, label))

    def is_open(self, task: int, label: int) -> Bools:
        """:meth:`open_workers` as a mask, shape (n_workers,)."""
        if not self._unknown[task, label]:
            return np.zeros(self.n_workers, dtype=bool)
        question, is_open = task * self.n_labels + label, self.capacity >= 1
        if self.available is not None:
            is_available = np.zeros_like(is_open)
            is_available[_columns(self.available, question // self._questions_per_row)] = True
            is_open &= is_available
        is_open[_columns(self._history_by_question, question)] = False
        if question in self._taken_by_question:
            is_open[self._taken_by_question[question]] = False
        return is_open

    def question_of(self, position: int) -> tuple[int, int]:
        """The task and label of the open query at ``position``, from 0 to ``len(pool) - 1``."""
        remaining, ends = self.remaining.ravel(), self._block_totals.cumsum()
        block = int(np.searchsorted(ends, position, side="right"))
        position -= ends[block] - self._block_totals[block]
        start = block * _BLOCK
        within = np.searchsorted(remaining[start : start + _BLOCK].cumsum(), position, side="right")
        return divmod(start + int(within), self.n_labels)

    def take(self, query: Query) -> None:
        """Record that ``query`` is being made, so that it is never offered again."""
        task, label, worker = query
        if min(query) < 0 or worker >= self.n_workers or not self.is_open(task, label)[worker]:
            raise InputError(f"{query} is not open: it was made already or is not allowed.")
        question = task * self.n_labels + label
        self._taken_by_question[question].append(worker)
        self._taken_by_worker[worker].append(question)
        self.asked[task, label] += 1
        self._remaining[task, label] -= 1
        self._block_totals[question // _BLOCK] -= 1
        self.workload[worker] += 1
        self._room[worker] -= 1
        self.capacity[worker] -= 1
        if self.capacity[worker] < 1:
            self._just_full.append(worker)
        self.n_taken, self.spent = self.n_taken + 1, self.spent + float(self.cost[worker])
        if self.budget_left < self._dearest:
            too_dear = np.flatnonzero((self.capacity >= 1) & ~self._is_affordable())
            self.capacity[too_dear] = 0
            self._just_full += too_dear.tolist()

    def _is_affordable(self) -> Bools:
        # Three answers at 0.10 must fit a budget of 0.30, although their sum rounds to more.
        return self.spent + self.cost <= self._budget * (1 + 1e-9)

    def _drop_full_workers(self) -> None:
        """This passes over every question, so it waits until the counts are read."""
        if self._just_full:
            self._count(np.array(self._just_full), sign=-1)
            self._just_full = []

    def _count(self, workers: Ints, sign: int) -> None:
        """Add the questions that ``workers`` could take to ``remaining``, or remove them."""
        if self.available is None:
            reach = np.full(self.n_tasks, len(workers))
        else:
            reach = self.available @ np.bincount(workers, minlength=self.n_workers)
        change = (sign * reach.reshape(self.n_tasks, -1 if reach.size else 1)).astype(np.int32)
        np.add(self._remaining, change, out=self._remaining, where=self._unknown)
        # That counted the questions that they have had already.
        for worker in workers.tolist():
            taken = np.array(self._taken_by_worker.get(worker, ()), dtype=np.intp)
            had = np.concatenate([_columns(self._history_by_worker, worker), taken])
            task, label = np.divmod(had, self.n_labels)
            counted = self._unknown[task, label]
            if self.available is not None and len(had):
                counted &= self.available[had // self._questions_per_row, 0 * had + worker]
            self._remaining[task, label] -= sign * counted
        starts = np.arange(0, self._remaining.size, _BLOCK)
        self._block_totals = np.add.reduceat(self._remaining.ravel(), starts, dtype=np.int64)

    def _per_worker(self, name: str, given: ArrayLike | None, default: float) -> Floats:
        given = in_order(given, self.names.workers, f"the {name}", "worker")
        values = np.full(self.n_workers, default) if given is None else np.array(given, dtype=float)
        if values.shape != (self.n_workers,) or not (values >= 0).all():
            raise InputError(f"The {name} needs one number, zero or more, for each worker.")
        return values


def _columns(matrix: sparse.csr_array, row: int) -> Ints:
    """Where one row is true. SciPy's own indexing costs more than a whole query."""
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]
