"""CMAC's choice of queries: those whose answers are expected to teach the classifier most."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from macbook.arrays import Floats, Ints
from macbook.selection.pool import Pool, Query
from macbook.selection.protocols import Teachable, yes_no_posterior
from macbook.selection.staged import argmax_at_random

_ROUND = 100  # The most queries drawn from one shortlist.
_MAX_SCORED = 500_000  # The most (question, worker) pairs in one shortlist.


def expected_square_move(belief: Floats, sensitivity: Floats, specificity: Floats) -> Floats:
    """Equation (9.11): the expected squared change in ``belief`` in yes, from one more answer.

    It is 0 for a worker who guesses, and ``belief * (1 - belief)`` for one who never errs.

    Examples
    --------
    >>> print(expected_square_move(np.array(0.5), np.array(1.0), np.array(1.0)))
    0.25
    """
    says_yes = belief * sensitivity + (1 - belief) * (1 - specificity)
    covariance = belief * (1 - belief) * (sensitivity + specificity - 1)
    return covariance**2 / np.maximum(says_yes * (1 - says_yes), 1e-300)


@dataclass(frozen=True)
class TeachingSelector:
    """Choose task, label and worker together, by what the kernel classifier expects to learn.

    A query's worth, Equation (9.12), is the share of the classifier's doubt about that task that
    the answer is expected to settle, per unit of the worker's cost. Within a batch, each choice
    marks down the questions that would teach the same thing.

    Use it to train a classifier for unseen instances, in multi-label work. To get the pool's own
    labels right, use :class:`InformativeSelector`.
    """

    reads_model = True
    needs = (Teachable,)
    multilabel_only = True

    def select(self, model: Teachable, pool: Pool, n: int, rng: np.random.Generator) -> list[Query]:
        """Choose up to ``n`` queries, best first, and take them from the pool."""
        belief, leverage = yes_no_posterior(model, pool, self), model.leverage()
        queries: list[Query] = []
        while len(queries) < n and pool.remaining.any():
            wanted = min(n - len(queries), _ROUND)
            task, label = _shortlist(belief * (1 - belief) * leverage, pool, 100 + 8 * wanted, rng)
            rates = np.array([*map(model.confusion, task, label)])
            moves = expected_square_move(
                belief[task, label, None], rates[..., 1, 1], rates[..., 0, 0]
            )
            worth = moves * leverage[task, label, None] / pool.price
            for query in islice(self._best_of(task, label, worth, model, pool, rng), wanted):
                pool.take(query)
                queries.append(query)
                # The model has not seen this answer, so it would not know to move on.
                leverage[query.task, query.label] /= 4
        return queries

    def _best_of(
        self,
        task: Ints,
        label: Ints,
        worth: Floats,
        model: Teachable,
        pool: Pool,
        rng: np.random.Generator,
    ) -> Iterator[Query]:
        """One query for each question, best first. ``worth`` is (n_questions, n_workers)."""
        # An upper bound, until the leader's workers are checked against the pool.
        best, novelty = worth.max(axis=1), np.ones(len(task))
        while best[lead := np.argmax(best * novelty)] >= 0:
            workers = pool.open_workers(task[lead], label[lead])
            offers = worth[lead, workers]
            if offers.max(initial=-1) < best[lead]:
                best[lead] = offers.max(initial=-1)
                continue
            worker = workers[argmax_at_random(offers, rng)]
            yield Query(int(task[lead]), int(label[lead]), int(worker))
            same = label == label[lead]
            novelty[same] *= 1 - model.overlap(label[lead], task[lead], task[same])
            novelty[task == task[lead]] /= 2
            best[lead], novelty = -1, np.maximum(novelty, 1e-12)


def _shortlist(
    bound: Floats, pool: Pool, length: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The open tasks and labels with the highest ``bound``: the worth of a flawless worker."""
    bound = np.where(pool.remaining > 0, bound, -1).ravel()
    length = min(length, max(_MAX_SCORED // pool.n_workers, 1), bound.size)
    # Noise far below any real difference, so that ties do not go to the first tasks.
    bound *= 1 + 1e-9 * rng.random(bound.size)
    questions = np.argpartition(bound, -length)[-length:]
    return np.divmod(questions[bound[questions] >= 0], pool.n_labels)
