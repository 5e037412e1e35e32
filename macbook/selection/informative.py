"""Batches of the queries that are expected to reveal most for their price."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import KDTree
from scipy.special import entr
from sklearn.preprocessing import minmax_scale

from macbook.arrays import Floats, Ints
from macbook.selection.information import expected_information
from macbook.selection.pool import Pool, Query
from macbook.selection.staged import argmax_at_random

# Only the most doubtful questions are scored against every worker: this many for each query.
_SHORTLIST = 4
# The ways in which awaited answers could turn out multiply, so beyond this many they are sampled.
_MAX_OUTCOMES = 32
# Tasks are near-copies within this share of the typical distance between two tasks.
_NEAR = 0.1


@dataclass(frozen=True, eq=False)
class InformativeSelector:
    """Fill a batch greedily by expected information per unit of cost.

    A query is worth what its answer would add to those already awaited on the same question, so
    a question is put to a second worker only while that beats opening another.

    The model needs ``posterior_`` and ``confusion(task, label)``, each worker's probability of
    each answer given each true class, with shape (n_workers, n_classes, n_classes).

    Parameters
    ----------
    optimism
        The benefit of the doubt, from 0 to 1. A worker who was asked ``m`` times is credited with
        avoiding the share ``optimism / sqrt(1 + m)`` of their errors, so newcomers get a trial.
    spread
        How firmly a batch is kept from resting on a few workers or tasks; 0 turns this off.
    pending
        Queries that were sent out, and taken from the pool, but that the model has not heard.
    features : array (n_tasks, n_features), optional
        If given, near-copies of a task in the batch count as that task.
    """

    optimism: float = 0.5
    spread: float = 1.0
    pending: Sequence[Query] = ()
    features: Floats | None = None

    @property
    def reads_model(self) -> bool:
        """Always true."""
        return True

    def select(self, model: Any, pool: Pool, n: int, rng: np.random.Generator) -> list[Query]:
        """Choose up to ``n`` queries, best first, and take them from the pool."""
        batch = _Batch(self, model, pool, n, rng)
        while len(batch.queries) < n and (shortlist := batch.shortlist()):
            # A question's worth only falls as the batch grows, so an old score is an upper bound
            # and only the leader needs scoring again.
            heap = [(-np.inf, rank, question) for rank, question in enumerate(shortlist)]
            while heap and len(batch.queries) < n:
                _, rank, question = heapq.heappop(heap)
                workers, gains = batch.gains(*question)
                if len(workers) == 0:
                    continue
                worth = gains.max() / (1 + self.spread * batch.task_load[question[0]] / 4)
                if not heap or worth >= -heap[0][0]:
                    batch.add(*question, workers, gains)
                heapq.heappush(heap, (-worth, rank, question))
        return batch.queries


class _Batch:
    """The queries chosen so far, and what another one would add to them."""

    def __init__(
        self,
        selector: InformativeSelector,
        model: Any,
        pool: Pool,
        size: int,
        rng: np.random.Generator,
    ) -> None:
        self.selector, self.model, self.pool, self.size, self.rng = selector, model, pool, size, rng
        self.queries: list[Query] = []
        self.belief = _beliefs(model.posterior_, pool.n_labels)
        self.price = pool.price
        # Fixed for the batch, so that scores stay upper bounds.
        self.credit = selector.optimism / np.sqrt(1 + pool.workload)
        self.worker_load = np.zeros(pool.n_workers)
        self.task_load = np.zeros(pool.n_tasks)
        self.awaited: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        for task, label, worker in selector.pending:
            self.awaited[task, label].append(worker)
        self.near_copies = _near_copies(selector.features)

    def shortlist(self) -> list[tuple[int, int]]:
        """The open questions in most doubt, in random order among equals."""
        questions = self.rng.permutation(np.flatnonzero(self.pool.remaining))
        doubt = entr(self.belief).sum(axis=2).ravel()[questions]
        length = _SHORTLIST * self.size + len(self.awaited) + 50
        if length < len(questions):
            kept = np.sort(np.argpartition(-doubt, length)[:length])
            questions = questions[kept]
        return [divmod(int(question), self.pool.n_labels) for question in questions]

    def gains(self, task: int, label: int) -> tuple[Ints, Floats]:
        """The open workers, and the information per unit of cost that each would add."""
        workers = self.pool.open_workers(task, label)
        confusion = self.model.confusion(task, label)
        chances, beliefs = self._outcomes(task, label, confusion)
        credit = self.credit[workers, None, None]
        hoped = (1 - credit) * confusion[workers] + credit * np.eye(beliefs.shape[1])
        return workers, chances @ expected_information(beliefs[:, None], hoped) / self.price[
            workers
        ]

    def add(self, task: int, label: int, workers: Ints, gains: Floats) -> None:
        """Give the question to the best worker, marked down by their share of the batch."""
        share = self.worker_load[workers] / self.size
        worker = int(
            workers[argmax_at_random(gains * np.exp(-4 * self.selector.spread * share), self.rng)]
        )
        self.queries.append(Query(task, label, worker))
        self.pool.take(self.queries[-1])
        self.awaited[task, label].append(worker)
        self.worker_load[worker] += 1
        self.task_load[self.near_copies(task)] += 1

    def _outcomes(self, task: int, label: int, confusion: Floats) -> tuple[Floats, Floats]:
        """Each way the awaited answers could turn out: its chance, and the belief it leaves."""
        chances, beliefs = np.ones(1), self.belief[task, label][None]
        for worker in self.awaited.get((task, label), ()):
            joint = chances[:, None, None] * beliefs[:, None, :] * confusion[worker].T
            joint = joint.reshape(-1, beliefs.shape[1])
            joint = joint[joint.any(axis=1)]
            chances = joint.sum(axis=1)
            beliefs = joint / chances[:, None]
            if len(chances) > _MAX_OUTCOMES:
                draws = self.rng.multinomial(_MAX_OUTCOMES, chances / chances.sum())
                chances, beliefs = draws[draws > 0] / _MAX_OUTCOMES, beliefs[draws > 0]
        return chances, beliefs


def _beliefs(posterior: Floats, n_labels: int) -> Floats:
    """A posterior of either kind of work, with shape (n_tasks, n_labels, n_classes)."""
    posterior = np.asarray(posterior, dtype=float)
    if posterior.shape[1] == n_labels:
        return np.stack([1 - posterior, posterior], axis=2)
    return posterior[:, None, :]


def _near_copies(features: Floats | None) -> Callable[[int], list[int]]:
    """A function from a task to itself and its near-copies."""
    if features is None:
        return lambda task: [task]
    scaled = minmax_scale(features)
    radius, tree = _NEAR * np.sqrt(2 * scaled.var(axis=0).sum()), KDTree(scaled)
    return lambda task: tree.query_ball_point(scaled[task], radius) if radius else [task]
