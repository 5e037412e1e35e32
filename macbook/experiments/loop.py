"""The one loop that every experiment runs: ask, record the answer, update."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Floats, Ints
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
    A query that the worker declines counts too, and is not made again.

    Yields
    ------
    Answers
        All the answers bought so far, in the order asked: at the start, after each ``every``
        queries, and at the end. The model has seen exactly these.
    """
    if queries < 0 or every < 1 or batch_size < 1:
        raise InputError("queries must be 0 or more, and every and batch_size 1 or more.")
    pool, rng = pool_of(crowd, answers, gold), np.random.default_rng(random_state)
    yield from Loop(model, selector, crowd, pool, batch_size, rng).by_count(queries, every)


def pool_of(crowd: Crowd, answers: Answers, gold: Any = None, cost: Floats | None = None) -> Pool:
    """The queries that ``crowd`` can still be asked."""
    return Pool(answers, gold, available=getattr(crowd, "answered", crowd.available), cost=cost)


def ask(crowd: Crowd, names: Answers, task: Ints, label: Ints, worker: Ints) -> Answers:
    """The crowd's answers to these queries, without those that it declines."""
    value = np.asarray(crowd.answer(task, label, worker))
    if value.shape != task.shape:
        raise InputError("A crowd must give one class code for each query, or -1 to decline it.")
    given = value != UNKNOWN
    return names.with_rows(
        task=task[given], worker=worker[given], label=label[given], value=value[given]
    )


class Loop:
    """A run in progress. Its ``pool`` knows how many queries were made, and at what cost."""

    def __init__(
        self,
        model: Model,
        selector: Selector,
        crowd: Crowd,
        pool: Pool,
        batch_size: int,
        rng: np.random.Generator,
    ) -> None:
        check_pair(model, selector, fitted=True)
        self.model, self.selector, self.crowd, self.pool = model, selector, crowd, pool
        self.batch_size, self.rng, self.bought = batch_size, rng, pool.names

    def by_count(self, queries: int, every: int) -> Iterator[Answers]:
        """The answers bought: at the start, after each ``every`` queries, and at the end."""
        yield self.bought
        for start in range(0, queries, every):
            pause = min(start + every, queries)
            self._buy(pause - start)
            if self.pool.n_taken > start:
                yield self.bought
            if self.pool.n_taken < pause:
                return

    def by_cost(self, budgets: Iterable[float]) -> Iterator[Answers]:
        """The answers bought once each of these growing budgets is spent, as far as it can be."""
        for budget in budgets:
            self.pool.set_budget(budget)
            self._buy(len(self.pool) if budget else 0)
            yield self.bought

    def _buy(self, n: int) -> None:
        """Make ``n`` more queries, or as many as the pool allows."""
        pool, batches, pause = self.pool, [self.bought], self.pool.n_taken + n
        # A selector that ignores the model gains nothing from updates between pauses.
        step = self.batch_size if self.selector.reads_model else n
        while (taken := pool.n_taken) < pause and len(pool):
            wanted = min(step, pause - taken)
            batch = self.selector.select(self.model, pool, wanted, self.rng)
            if len(batch) > wanted or pool.n_taken != taken + len(batch):
                raise InputError("A selector must return at most n queries and pool.take each.")
            if not batch:
                break
            batches.append(ask(self.crowd, pool.names, *np.array(batch).T))
            if len(batches[-1]):
                self.model.partial_fit(batches[-1])
        columns = {c: np.concatenate([getattr(b, c) for b in batches]) for c in _COLUMNS}
        self.bought = pool.names.with_rows(**columns)
