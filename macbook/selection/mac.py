"""MAC's choice of instance and label (Eqs. 15 and 16)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from macbook.arrays import Bools, Floats, Ints
from macbook.errors import InputError
from macbook.selection.pool import Pool
from macbook.selection.protocols import CountsLabels, yes_no_posterior
from macbook.selection.staged import argmax_at_random


def cardinality_inconsistency(
    posterior: Floats, cardinality: float, n_asked: Ints | Floats, xi: float = 0.5
) -> Floats:
    """Eq. 15: how odd each instance's number of labels looks, per answer already bought.

    ``posterior`` has shape (n_tasks, n_labels); ``n_asked`` and the result have shape (n_tasks,).
    """
    return np.abs(_row_sums(posterior > 0.5) - cardinality) / np.maximum(xi, n_asked)


@dataclass(frozen=True)
class InconsistentQuestions:
    """The instance that maximises Eq. 15, then its least certain label by Eq. 16.

    The model must have ``cardinality_``, the mean number of labels in the initial set. Within a
    batch, a query counts towards Eq. 15's divisor as soon as it is chosen, which spreads the batch.
    """

    xi: float = 0.5

    needs = (CountsLabels,)
    multilabel_only = True

    def __post_init__(self) -> None:
        if not 0 < self.xi < 1:
            raise InputError(f"xi must lie between 0 and 1, not {self.xi}.")

    def __call__(
        self, model: CountsLabels, pool: Pool, rng: np.random.Generator
    ) -> Iterator[tuple[int, int]]:
        """Yield open (task, label) pairs, best first."""
        posterior = yes_no_posterior(model, pool, self)

        def scores_of(tasks: slice) -> Floats:
            n_asked = _row_sums(pool.asked[tasks])
            score = cardinality_inconsistency(
                posterior[tasks], model.cardinality_, n_asked, self.xi
            )
            return np.where(_row_sums(pool.remaining[tasks]) > 0, score, -np.inf)

        scores = scores_of(slice(None))
        while scores.max() > -np.inf:
            task = argmax_at_random(scores, rng)
            is_open = pool.remaining[task] > 0
            # A worker who reached their capacity may have closed the task since it was scored.
            if is_open.any():
                doubt = -np.abs(posterior[task] - 0.5)
                yield task, argmax_at_random(np.where(is_open, doubt, -np.inf), rng)
            scores[task : task + 1] = scores_of(slice(task, task + 1))


def _row_sums(table: Ints | Bools) -> Floats:
    """Several times faster than ``sum(axis=1)`` on short rows, and this runs for every query."""
    return table.astype(float) @ np.ones(table.shape[1])
