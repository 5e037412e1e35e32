"""CMAC's choice of queries: those whose answers are expected to teach the classifier most."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from macbook.arrays import Floats, Ints
from macbook.errors import InputError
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
    curiosity
        What a sure answer to a question never asked is worth, whatever the model believes. Once
        nothing promises more, the selector checks the model's own guesses with the likeliest
        expert, and stops putting disputed questions to ever worse workers.
    repeat_discount
        A question's worth is multiplied by this for each time that it was asked. The model takes
        workers' errors to be independent, and so overrates a second opinion.
    """

    optimism: float = 1.0
    curiosity: float = 0.01
    repeat_discount: float = 0.5

    def __post_init__(self) -> None:
        if not (self.optimism >= 0 and self.curiosity >= 0 and 0 < self.repeat_discount <= 1):
            raise InputError(
                "optimism and curiosity must be 0 or more, and repeat_discount in (0, 1]."
            )

    @property
    def reads_model(self) -> bool:
        """Always true."""
        return True

    def select(self, model: Any, pool: Pool, n: int, rng: np.random.Generator) -> list[Query]:
        """Choose up to ``n`` queries, best first, and take them from the pool."""
        leverage = model.classifier_.leverage()
        load = np.zeros(pool.n_workers)
        queries: list[Query] = []
        while len(queries) < n and pool.remaining.any():
            wanted = min(n - len(queries), _ROUND)
            shortlist = self._shortlist(model, pool, leverage, 100 + 8 * wanted, rng)
            for query in islice(self._best_of(*shortlist, model, pool, load, rng), wanted):
                pool.take(query)
                queries.append(query)
                load[query.worker] += 1
                # The model has not heard this answer, so it would not know to move on.
                leverage[query.task, query.label] /= 4
        return queries

    def _shortlist(
        self, model: Any, pool: Pool, leverage: Floats, length: int, rng: np.random.Generator
    ) -> tuple[Ints, Ints, Floats]:
        """The open questions on which a flawless worker would be worth most.

        Returns their tasks, their labels, and each worker's worth, (n_questions, n_workers).
        """
        belief, bonus = model.posterior_, self.curiosity * (pool.asked == 0)
        leverage = leverage * np.exp(np.log(self.repeat_discount) * pool.asked)
        bound = np.where(pool.remaining > 0, belief * (1 - belief) * leverage + bonus, -1).ravel()
        length = min(length, max(_MAX_SCORED // pool.n_workers, 1), bound.size)
        # Noise far below any real difference, so that ties do not go to the first tasks.
        bound *= 1 + 1e-9 * rng.random(bound.size)
        questions = np.argpartition(bound, -length)[-length:]
        task, label = np.divmod(questions[bound[questions] >= 0], pool.n_labels)

        confusion, yes = model.confusion(task, label), belief[task, label, None]
        sensitivity, specificity = confusion[..., 1, 1], confusion[..., 0, 0]
        taught = expected_square_move(yes, sensitivity, specificity) * leverage[task, label, None]
        sureness = np.maximum(2 * (yes * sensitivity + (1 - yes) * specificity) - 1, 0) ** 2
        return task, label, (taught + bonus[task, label, None] * sureness) / pool.price

    def _best_of(
        self,
        task: Ints,
        label: Ints,
        worth: Floats,
        model: Any,
        pool: Pool,
        load: Floats,
        rng: np.random.Generator,
    ) -> Iterator[Query]:
        """One query for each question, best first. ``load`` counts this batch's, by worker."""
        doubt = model.workers_.doubt
        hoped = worth * (1 + self.optimism * np.sqrt(doubt))
        # An upper bound, until the leader's workers are checked against the pool.
        best, novelty = hoped.max(axis=1), np.ones(len(task))
        is_live = np.ones(len(task), dtype=bool)
        while is_live.any():
            lead = np.where(is_live, best * novelty, -1).argmax()
            workers = pool.open_workers(task[lead], label[lead])
            is_live[lead] = len(workers) > 0
            if (offer := hoped[lead, workers].max(initial=-1)) < best[lead]:
                best[lead] = offer
                continue
            # Each query given to a stranger makes them less of one, which spreads the work.
            gains = worth[lead] * (1 + self.optimism * np.sqrt(doubt / (1 + doubt * load)))
            worker = workers[argmax_at_random(gains[workers], rng)]
            yield Query(int(task[lead]), int(label[lead]), int(worker))
            is_live[lead] = False
            same = label == label[lead]
            novelty[same] *= 1 - model.classifier_.probit.overlap(
                label[lead], task[lead], task[same]
            )
            novelty[task == task[lead]] /= 2
