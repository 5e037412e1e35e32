"""Methods for multi-label work, run on single-label work with a yes-or-no label for each class.

Only the method sees the classes so. A query still buys a worker's whole answer, and counts once.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from macbook.aggregation.confusion import normalised
from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Bools, Floats, Ints
from macbook.selection import Pool, Query, Selector


class ByClassModel:
    """A multi-label ``model`` to which an answer says yes to one class, and no to the others."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, features: Floats, answers: Answers, gold: Any = None) -> Self:
        names = Answers.empty(answers.tasks, answers.workers, labels=answers.classes)
        # The gold's columns have no names, so their order is stated.
        self._names = names.reindex(labels=answers.classes)
        self._classes, codes = answers.classes, answers.encode_gold(gold)
        by_class = np.where(codes == UNKNOWN, np.nan, codes == np.arange(answers.n_classes))
        self.model.fit(features, self._spread(answers), by_class)
        return self

    def partial_fit(self, answers: Answers) -> Self:
        self.model.partial_fit(self._spread(answers))
        return self

    @property
    def posterior_(self) -> Floats:
        """The probabilities of yes, scaled to sum to 1; shape (n_tasks, n_classes)."""
        return normalised(self.model.posterior_ + 1e-300)

    def predict_proba(self, features: Floats) -> Floats:
        """The same for new instances, shape (n_rows, n_classes)."""
        yes = getattr(self.model, "predict_proba", self.model.predict)(features)
        return normalised(yes + 1e-300)

    def predict(self, features: Floats) -> np.ndarray:
        """The class that is likeliest to get a yes, shape (n_rows,)."""
        return self._classes.to_numpy()[self.predict_proba(features).argmax(axis=1)]

    def _spread(self, answers: Answers) -> Answers:
        n_classes = answers.n_classes
        label = np.tile(np.arange(n_classes), len(answers))
        return self._names.with_rows(
            task=answers.task.repeat(n_classes),
            worker=answers.worker.repeat(n_classes),
            label=label,
            value=answers.value.repeat(n_classes) == label,
        )


@dataclass(frozen=True)
class ByClassSelector:
    """A ``selector`` that picks a task, a class and a worker, of which the class is dropped."""

    selector: Selector[Any]

    @property
    def reads_model(self) -> bool:
        return self.selector.reads_model

    def select(
        self, model: ByClassModel, pool: Pool, n: int, rng: np.random.Generator
    ) -> list[Query]:
        view: Any = _ByClassPool(pool)
        queries = self.selector.select(model.model, view, n, rng)
        return [Query(task, 0, worker) for task, _, worker in queries]


class _ByClassPool:
    """A single-label pool, in which every class of a task is as open as the task is."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self.n_labels = pool, pool.names.n_classes
        self.names = Answers.empty(pool.names.tasks, pool.names.workers, labels=pool.names.classes)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._pool, name)

    def __len__(self) -> int:
        return len(self._pool) * self.n_labels

    @property
    def remaining(self) -> Ints:
        return np.broadcast_to(self._pool.remaining, (self.n_tasks, self.n_labels))

    @property
    def asked(self) -> Ints:
        return np.broadcast_to(self._pool.asked, (self.n_tasks, self.n_labels))

    def open_workers(self, task: int, label: int) -> Ints:
        return self._pool.open_workers(task, 0)

    def is_open(self, task: int, label: int) -> Bools:
        return self._pool.is_open(task, 0)

    def question_of(self, position: int) -> tuple[int, int]:
        position, label = divmod(position, self.n_labels)
        return self._pool.question_of(position)[0], label

    def take(self, query: Query) -> None:
        self._pool.take(Query(query[0], 0, query[2]))
