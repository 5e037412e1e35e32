"""The one loop that every experiment runs: ask, record the answer, update."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from macbook.answers import Answers
from macbook.crowds.protocols import Crowd
from macbook.errors import InputError
from macbook.selection import Model, Pool, Selector
from macbook.selection.protocols import check_pair

_COLUMNS = ("task", "worker", "label", "value")


def ask_and_learn(
    model: Model,
    selector: Selector,
    crowd: Crowd,
    answers: Answers,
    gold: Any = None,
    *,
    queries: int,
    every: int,
    batch_size: int = 1,
    random_state: int | np.random.Generator | None = None,
) -> Iterator[Answers]:
    """Run lines 7 to 18 of Algorithm 1, pausing so that the caller can score the model.

    ``model`` has been fitted to ``answers`` and ``gold``, and is updated in place after each batch
    of ``batch_size`` queries. The loop stops after ``queries`` of them, or when the pool is empty.

    Yields
    ------
    Answers
        All the answers bought so far, in the order asked: at the start, after each ``every``
        queries, and at the end. The model has seen exactly these.
    """
    if queries < 0 or every < 1 or batch_size < 1:
        raise InputError("queries must be 0 or more, and every and batch_size 1 or more.")
    check_pair(model, selector, fitted=True)
    rng = np.random.default_rng(random_state)
    pool = Pool(answers, gold, available=getattr(crowd, "answered", crowd.available))
    batches, n_bought = [answers.take(slice(0))], 0
    yield batches[0]

    # A selector that ignores the model gains nothing from updates between pauses.
    step = batch_size if selector.reads_model else every
    while (start := n_bought) < queries:
        pause = min(start + every, queries)
        while n_bought < pause:
            wanted = min(step, pause - n_bought)
            taken = pool.workload.sum()
            batch = selector.select(model, pool, wanted, rng)
            if len(batch) > wanted or pool.workload.sum() != taken + len(batch):
                raise InputError("A selector must return at most n queries and pool.take each.")
            if not batch:
                break
            task, label, worker = np.array(batch).T
            value = crowd.answer(task, label, worker)
            batches.append(answers.with_rows(task=task, worker=worker, label=label, value=value))
            n_bought += len(batch)
            model.partial_fit(batches[-1])
        if n_bought > start:
            columns = {c: np.concatenate([getattr(b, c) for b in batches]) for c in _COLUMNS}
            batches = [answers.with_rows(**columns)]
            yield batches[0]
        if n_bought < pause:
            return
