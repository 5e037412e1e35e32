"""What a model and a selector must offer in order to join the loop."""

from typing import Any, Protocol

import numpy as np

from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.selection.pool import Pool, Query


class Model(Protocol):
    """A fitted model, as the loop and the selectors see it. Aggregators qualify too."""

    @property
    def posterior_(self) -> Floats:
        """Beliefs about the tasks' true labels.

        For multi-label work the probability of yes, shape (n_tasks, n_labels). For single-label
        work the probability of each class, shape (n_tasks, n_classes).
        """

    def expertise(self, task: int, label: int) -> Floats:
        """Each worker's probability of answering this question rightly, shape (n_workers,)."""

    def partial_fit(self, answers: Answers) -> Any:
        """Add new answers to those seen so far, and update the model to convergence."""


class Selector(Protocol):
    """Something that chooses the next queries."""

    @property
    def reads_model(self) -> bool:
        """Whether the choice depends on the model. If not, it is updated only when scored."""

    def select(self, model: Any, pool: Pool, n: int, rng: np.random.Generator) -> list[Query]:
        """Choose ``n`` open queries, or all that are left, calling ``pool.take`` on each."""
