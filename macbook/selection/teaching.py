"""CMAC's choice of queries: those whose answers are expected to teach the classifier most."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from macbook.arrays import Floats
from macbook.selection.pool import Pool, Query
from macbook.selection.staged import argmax_at_random

_ROUND = 100  # The most queries drawn from one shortlist.
_MAX_SCORED = 500_000  # The most (question, worker) pairs in one shortlist.


def expected_square_move(belief: Floats, sensitivity: Floats, specificity: Floats) -> Floats:
    """The expected squared change in ``belief``, the probability of yes, from one more answer.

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
    """Choose task, label and worker together, by what :class:`CommunityMAC` expects to learn.

    A query's worth is the share of the classifier's doubt about that task that the answer is
    expected to settle, per unit of the worker's cost. To second order this is twice the mutual
    information between the answer and the classifier's weights. Within a batch, each choice marks
    down the questions that would teach the same thing.

    Use it to train a classifier for unseen instances. To get the pool's own labels right, use
    :class:`InformativeSelector`.

    Parameters
    ----------
    optimism
        How strongly to favour workers of whom little is known; 0 turns this off.
    """

    optimism: float = 1.0

    @property
    def reads_model(self) -> bool:
        """Always true."""
        return True

    def select(self, model: Any, pool: Pool, n: int, rng: np.random.Generator) -> list[Query]:
        """Choose up to ``n`` queries, best first, and take them from the pool."""
        leverage = model.leverage()
        load = np.zeros(pool.n_workers)
        queries: list[Query] = []
        while len(queries) < n and pool.remaining.any():
            wanted = min(n - len(queries), _ROUND)
            for query in islice(self._best(model, pool, leverage, load, wanted, rng), wanted):
                pool.take(query)
                queries.append(query)
                load[query.worker] += 1
                leverage[query.task, query.label] /= 4
        return queries

    def _best(
        self,
        model: Any,
        pool: Pool,
        leverage: Floats,
        load: Floats,
        wanted: int,
        rng: np.random.Generator,
    ) -> Iterator[Query]:
        """Open queries from a shortlist of the questions that a flawless worker would settle best."""
        belief = model.posterior_
        bound = np.where(pool.remaining > 0, belief * (1 - belief) * leverage, -1).ravel()
        length = min(100 + 8 * wanted, max(_MAX_SCORED // pool.n_workers, 1), bound.size)
        # Shuffled, so that ties do not go to the first tasks.
        shortlist = rng.permutation(np.argpartition(bound, -length)[-length:])
        task, label = np.divmod(shortlist[bound[shortlist] >= 0], pool.n_labels)

        confusion = model.confusion(task, label)
        move = expected_square_move(
            belief[task, label, None], confusion[..., 1, 1], confusion[..., 0, 0]
        )
        worth = move * leverage[task, label, None] / pool.price
        best = worth.max(axis=1) * (1 + self.optimism * np.sqrt(model.workers_.doubt.max()))
        novelty, is_live = np.ones(len(task)), np.ones(len(task), dtype=bool)
        while is_live.any():
            # ``best`` is an upper bound until the leader is checked against the pool.
            lead = int(np.argmax(np.where(is_live, best * novelty, -1)))
            workers = pool.open_workers(task[lead], label[lead])
            if len(workers) == 0:
                is_live[lead] = False
                continue
            doubt = model.workers_.doubt[workers]
            gains = worth[lead, workers] * (
                1 + self.optimism * np.sqrt(doubt / (1 + doubt * load[workers]))
            )
            if gains.max() < best[lead]:
                best[lead] = gains.max()
                if np.argmax(np.where(is_live, best * novelty, -1)) != lead:
                    continue
            yield Query(
                int(task[lead]), int(label[lead]), int(workers[argmax_at_random(gains, rng)])
            )
            is_live[lead] = False
            same = label == label[lead]
            novelty[same] *= 1 - model.classifier_.overlap(label[lead], task[lead], task[same])
            novelty[task == task[lead]] /= 2
