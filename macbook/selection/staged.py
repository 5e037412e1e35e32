"""Selectors that choose a question first and a worker for it second."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Generic

import numpy as np

from macbook.arrays import Floats
from macbook.selection.pool import Pool, Query
from macbook.selection.protocols import Model, Read

QuestionRule = Callable[[Read, Pool, np.random.Generator], Iterator[tuple[int, int]]]
"""Yields open (task, label) pairs until none is left. The pool changes between yields."""

WorkerRule = Callable[[Read, Pool, int, int, np.random.Generator], int]
"""Picks one of the workers who are open for a task and label."""


def argmax_at_random(scores: Floats, rng: np.random.Generator) -> int:
    """The position of the largest score, with ties broken by ``rng``."""
    best = np.flatnonzero(scores == scores.max())
    return int(best[rng.integers(len(best))])


def random_questions(
    model: object, pool: Pool, rng: np.random.Generator
) -> Iterator[tuple[int, int]]:
    """Questions in proportion to their open workers, so that every open query is as likely."""
    while n_open := len(pool):
        yield pool.question_of(int(rng.integers(n_open)))


def random_worker(
    model: object, pool: Pool, task: int, label: int, rng: np.random.Generator
) -> int:
    """Any open worker."""
    workers = pool.open_workers(task, label)
    return int(workers[rng.integers(len(workers))])


def most_expert_worker(
    model: Model, pool: Pool, task: int, label: int, rng: np.random.Generator
) -> int:
    """The open worker whom the model expects to be right most often (Eq. 17)."""
    workers = pool.open_workers(task, label)
    return int(workers[argmax_at_random(model.expertise(task, label)[workers], rng)])


@dataclass(frozen=True)
class StagedSelector(Generic[Read]):
    """A rule for questions joined to a rule for workers. The defaults choose at random."""

    questions: QuestionRule[Read] = random_questions
    worker: WorkerRule[Read] = random_worker

    @property
    def reads_model(self) -> bool:
        """False only if both rules are the random ones."""
        return self.questions is not random_questions or self.worker is not random_worker

    @property
    def needs(self) -> list[type]:
        """The protocols that the two rules read."""
        of_worker = [Model] if self.worker is most_expert_worker else []
        return [*getattr(self.questions, "needs", ()), *of_worker]

    @property
    def multilabel_only(self) -> bool:
        """Whether the rule for questions needs a yes-or-no question for each label."""
        return getattr(self.questions, "multilabel_only", False)

    def select(self, model: Read, pool: Pool, n: int, rng: np.random.Generator) -> list[Query]:
        """Choose up to ``n`` queries and take them from the pool."""
        queries = []
        for task, label in islice(self.questions(model, pool, rng), n):
            queries.append(Query(task, label, self.worker(model, pool, task, label, rng)))
            pool.take(queries[-1])
        return queries
