"""Ask where the model is least sure."""

from collections.abc import Iterator

import numpy as np

from macbook.posterior import Posterior
from macbook.selection.pool import Pool
from macbook.selection.protocols import Beliefs


def uncertain_questions(
    model: Beliefs, pool: Pool, rng: np.random.Generator
) -> Iterator[tuple[int, int]]:
    """Open questions in falling order of their posterior's entropy, with ties broken at random.

    The model does not change within a batch, so every open question has its turn before any has a
    second.
    """
    entropy = Posterior.from_array(pool.names, model.posterior_).entropy
    shuffled = rng.permutation(entropy.size)
    # Rounding lets posteriors that differ only in the order of their classes tie.
    order = shuffled[np.argsort(-entropy[shuffled].round(12), kind="stable")]
    while len(order := order[pool.remaining.ravel()[order] > 0]):
        for question in order:
            task, label = divmod(int(question), pool.n_labels)
            # A worker who reached their capacity may have closed the question during this turn.
            if pool.remaining[task, label] > 0:
                yield task, label
