"""Batches of the queries that are expected to reveal most for their price."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, zip_longest
from math import ceil

import numpy as np
import pandas as pd
from scipy.special import entr
from sklearn.utils import gen_batches

from macbook.alignment import check_features
from macbook.arrays import Floats, Ints
from macbook.posterior import Posterior
from macbook.selection.informative.panel import Panel, information_of_all, panel_size
from macbook.selection.informative.reach import Reach
from macbook.selection.informative.task_load import TaskLoad
from macbook.selection.pool import Pool, Query
from macbook.selection.protocols import KnowsConfusion
from macbook.selection.staged import argmax_at_random

# Only the most doubtful questions are scored: this many for each query.
_SHORTLIST = 4
# The most queries that compete with each other, which is what keeps the time linear in the batch.
_ROUND = 200
# In a large crowd, scoring every worker on every question would be too slow. The workers are ranked
# on a sample of this many questions, and only the best of them, the panel, are scored on the rest.
_RANKING_SAMPLE = 64
# The ways in which awaited answers could turn out multiply, so beyond this many they are sampled.
_MAX_OUTCOMES = 32
_CELLS_AT_ONCE = 1_000_000

Offers = tuple[Ints, Floats]
"""The workers who are open for a question, and the information per unit of cost that each adds."""


@dataclass(frozen=True, eq=False)
class InformativeSelector:
    """Fill a batch greedily by expected information per unit of cost.

    A query is worth what its answer would add to those already awaited on the same question, so
    a question is put to a second worker only while that beats opening another.

    Time is linear in the size of the batch. One of more than 200 queries is filled in rounds, each
    from an equal share of the questions in doubt. In a crowd of more than 256 / n_classes workers,
    each round goes to a panel of those who suit the questions best, given their load so far.

    Parameters
    ----------
    optimism
        The benefit of the doubt, from 0 to 1. A worker who was asked ``m`` times is credited with
        avoiding the share ``optimism / sqrt(1 + m)`` of their errors, so newcomers get a trial.
    spread
        How firmly a batch is kept from resting on a few workers or tasks; 0 turns this off.
    pending
        Queries that were sent out, and taken from the pool, but that the model has not seen.
    features : DataFrame by task, or array (n_tasks, n_features), optional
        If given, near-copies of a task in the batch count as that task. The batch is then spread
        over the labels too, since each label has a classifier that must be taught.
    answer_rate : array (n_workers,), optional
        The share of their questions that each worker answers. A declined one is paid for too.
    with_reach
        Also count what an answer reveals about other tasks, by Equation (14.5), if the model
        knows that. A :class:`macbook.models.Learner` with its default classifier does.
    """

    optimism: float = 0.5
    spread: float = 1.0
    pending: Sequence[Query] = ()
    features: pd.DataFrame | Floats | None = None
    answer_rate: Floats | float = 1.0
    with_reach: bool = False

    reads_model = True
    needs = (KnowsConfusion,)

    def select(
        self, model: KnowsConfusion, pool: Pool, n: int, rng: np.random.Generator
    ) -> list[Query]:
        """Choose up to ``n`` queries, best first, and take them from the pool."""
        # A batch that the workers lack the capacity for should still get the best questions.
        n = int(min(n, max(np.floor(pool.capacity).sum(), _ROUND)))
        batch = _Batch(self, model, pool, n, rng)
        queries: list[Query] = []
        while len(queries) < n and len(shortlist := batch.shortlist(n - len(queries))):
            queries += batch.fill(shortlist, n - len(queries))
        return queries


class _Batch:
    """The queries chosen so far, and what another one would add to them.

    A question is known by one number: task × n_labels + label.
    """

    def __init__(
        self,
        selector: InformativeSelector,
        model: KnowsConfusion,
        pool: Pool,
        size: int,
        rng: np.random.Generator,
    ) -> None:
        self.selector, self.model, self.pool, self.size, self.rng = selector, model, pool, size, rng
        self.beliefs = Posterior.from_array(pool.names, model.posterior_).probabilities
        self.n_classes = self.beliefs.shape[1]
        self.price = pool.price / selector.answer_rate
        # Fixed for the batch, so that scores stay upper bounds.
        self.credit = selector.optimism / np.sqrt(1 + pool.workload)
        self.worker_load, self.label_load = np.zeros(pool.n_workers), np.zeros(pool.n_labels)
        features = selector.features
        # A label that seemed rare in its first few answers would otherwise never be asked again.
        self.spreads_labels = features is not None and pool.n_labels > 1
        if features is not None:
            features = pool.names.by_task(features, "the features")
            features = check_features(features, n_rows=pool.n_tasks)
        self.task_load = TaskLoad(pool.n_tasks, features)
        self.awaited: defaultdict[int, list[int]] = defaultdict(list)
        for task, label, worker in selector.pending:
            self.awaited[task * pool.n_labels + label].append(worker)
        self.reach = Reach(model if selector.with_reach else None, pool, list(self.awaited))

    def shortlist(self, n: int) -> Ints:
        """The open questions in most doubt, enough for ``n`` queries, in random order."""
        questions = np.flatnonzero(self.pool.remaining)
        self.rng.shuffle(questions)
        length = _SHORTLIST * n + len(self.awaited) + 50
        if length >= len(questions):
            return questions
        doubt = self._doubt(questions)
        if self.spreads_labels:
            by_label = pd.Series(-doubt).groupby(questions % self.pool.n_labels)
            doubt *= self._markdown(by_label.rank(method="first").to_numpy() / _SHORTLIST)
        # The shuffle decides among ties. Those that argpartition keeps depend on the processor.
        return questions[np.sort(pd.Series(doubt).nlargest(length, keep="first").index)]

    def fill(self, shortlist: Ints, n: int) -> list[Query]:
        """Up to ``n`` queries on the shortlist's questions, best first."""
        merit = self._merit(shortlist[:_RANKING_SAMPLE])
        # Every round needs several questions to choose from.
        n_rounds = min(ceil(n / _ROUND), ceil(len(shortlist) / _ROUND))
        if n_rounds > 1:
            # Dealt like cards in order of doubt, the rounds' questions are equally promising.
            shortlist = shortlist[np.argsort(-self._doubt(shortlist), kind="stable")]
        rounds = [
            self._round(shortlist[first::n_rounds], len(range(first, n, n_rounds)), merit)
            for first in range(n_rounds)
        ]
        return [query for query in chain.from_iterable(zip_longest(*rounds)) if query is not None]

    def _round(self, questions: Ints, n: int, merit: Floats | None) -> list[Query]:
        """Up to ``n`` queries on these questions, by the lazy greedy algorithm."""
        ranking = self._ranking(merit)
        panel = self._panel(ranking, n)
        self.task_load.watch(np.unique(questions // self.pool.n_labels))
        scored = dict(self._first_offers(questions, panel))
        queries: list[Query] = []
        # A question's worth only falls as the batch grows, so an old score is an upper bound
        # and only the leader needs scoring again.
        heap = [(-np.inf, rank, question) for rank, question in enumerate(questions.tolist())]
        while heap and len(queries) < n:
            _, rank, question = heapq.heappop(heap)
            workers, gains = self._offers(question, panel, ranking, scored)
            if len(workers) == 0:
                continue
            task, label = divmod(question, self.pool.n_labels)
            worth = float(gains.max() / (1 + self.selector.spread * self.task_load.count[task] / 4))
            worth *= 1 + self.reach.left[question]
            if self.spreads_labels:
                worth *= self._markdown(self.label_load[label])
            if not heap or worth >= -heap[0][0]:
                queries.append(self._add(question, workers, gains))
                scored.pop(question, None)
                self.reach.use(question, questions)
            heapq.heappush(heap, (-worth, rank, question))
        return queries

    def _first_offers(self, questions: Ints, panel: Panel) -> Iterator[tuple[int, Offers]]:
        """:meth:`_offers` for the questions that await no answer, scored many at a time."""
        n_labels, price = self.pool.n_labels, self.price[panel.workers]
        fresh = [question for question in questions.tolist() if question not in self.awaited]
        fresh.sort(key=lambda question: question % n_labels)
        for start in range(0, len(fresh), _ROUND):
            some = fresh[start : start + _ROUND]
            pairs = ((one, self.model.confusion(*divmod(one, n_labels))) for one in some)
            # Questions go together for as long as the model gives the very same matrices.
            for _, group in groupby(pairs, key=lambda pair: id(pair[1])):
                alike, matrices = zip(*group, strict=True)
                beliefs, label = self.beliefs[list(alike)], alike[0] % n_labels
                gains = panel.information(beliefs, matrices[0], label) / price
                for question, row in zip(alike, gains, strict=True):
                    is_open = self.pool.is_open(*divmod(question, n_labels))[panel.workers]
                    yield question, (panel.workers[is_open], row[is_open])

    def _offers(
        self, question: int, panel: Panel, ranking: Ints, scored: dict[int, Offers]
    ) -> Offers:
        """The panel's offers, or if none of it is open, those of the best workers who are.

        ``scored`` keeps the results, which hold until the question is asked again.
        """
        if question in scored:
            workers, gains = scored[question]
            has_room = self.pool.capacity[workers] >= 1
            if len(workers := workers[has_room]):
                return workers, gains[has_room]
        task, label = divmod(question, self.pool.n_labels)
        is_open = self.pool.is_open(task, label)
        if not is_open[panel.workers].any():
            panel = self._panel(ranking[is_open[ranking]], 1)
        members = np.flatnonzero(is_open[panel.workers])
        workers, confusion = panel.workers[members], self.model.confusion(task, label)
        chances, beliefs, is_exact = self._outcomes(question, confusion)
        information = panel.information(beliefs, confusion, label).take(members, axis=1)
        gains = chances @ information / self.price[workers]
        # A sampled score is drawn afresh each time, so that a lucky one does not last.
        if is_exact:
            scored[question] = workers, gains
        return workers, gains

    def _add(self, question: int, workers: Ints, gains: Floats) -> Query:
        """Give the question to the best worker, marked down by their share of the batch."""
        worth = gains * self._markdown(self.worker_load[workers])
        worker = int(workers[argmax_at_random(worth, self.rng)])
        query = Query(*divmod(question, self.pool.n_labels), worker)
        self.pool.take(query)
        self.awaited[question].append(worker)
        self.worker_load[worker] += 1
        self.label_load[query.label] += 1
        self.task_load.add(query.task)
        return query

    def _markdown(self, load: Floats) -> Floats:
        """The factor on the worth of a worker, or a label, that has ``load`` queries so far."""
        return np.exp(-4 * self.selector.spread * (load / self.size))

    def _merit(self, questions: Ints) -> Floats | None:
        """Information per unit of cost, (n_questions, n_workers); None if all fit on one panel."""
        size = panel_size(self.n_classes)
        if self.pool.n_workers <= size:
            return None
        task, label = np.divmod(questions, self.pool.n_labels)
        sample = list(zip(task.tolist(), label.tolist(), self.beliefs[questions], strict=True))
        return information_of_all(self.model, sample, self.credit, size) / self.price

    def _ranking(self, merit: Floats | None) -> Ints:
        """The workers with capacity left, those who are nearest to best for some question first."""
        workers = np.flatnonzero(self.pool.capacity >= 1)
        if merit is None or len(workers) == 0:
            return workers
        workers = self.rng.permutation(workers)
        merit = merit[:, workers] * self._markdown(self.worker_load[workers])
        nearness = merit / np.maximum(merit.max(axis=1, keepdims=True), 1e-300)
        return workers[np.argsort(-nearness.max(axis=0), kind="stable")]

    def _panel(self, ranking: Ints, n: int) -> Panel:
        """The first of the ranking, with more added until they can take ``n`` queries twice."""
        enough = np.searchsorted(np.floor(self.pool.capacity[ranking]).cumsum(), 2 * n) + 1
        return Panel(ranking[: max(panel_size(self.n_classes), int(enough))], self.credit)

    def _outcomes(self, question: int, confusion: Floats) -> tuple[Floats, Floats, bool]:
        """Each way the awaited answers could turn out: its chance, and the belief it leaves.

        The last result is false if the ways were too many, and were sampled.
        """
        chances, beliefs, is_exact = np.ones(1), self.beliefs[question : question + 1], True
        for worker in self.awaited.get(question, ()):
            joint = chances[:, None, None] * beliefs[:, None, :] * confusion[worker].T
            joint = joint.reshape(-1, beliefs.shape[1])
            joint = joint[joint.any(axis=1)]
            chances = joint.sum(axis=1)
            beliefs = joint / chances[:, None]
            if len(chances) > _MAX_OUTCOMES:
                draws = self.rng.multinomial(_MAX_OUTCOMES, chances / chances.sum())
                chances, beliefs = draws[draws > 0] / _MAX_OUTCOMES, beliefs[draws > 0]
                is_exact = False
        return chances, beliefs, is_exact

    def _doubt(self, questions: Ints) -> Floats:
        """The most that each question could reveal, a block at a time to spare memory."""
        doubt = np.empty(len(questions))
        for some in gen_batches(len(questions), max(_CELLS_AT_ONCE // self.n_classes, 1)):
            doubt[some] = entr(self.beliefs[questions[some]]).sum(axis=1)
        return doubt * (1 + self.reach.left[questions])
