"""All that a selector may read of a model, and what a selector must offer in turn."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

import numpy as np

from macbook.answers import Answers
from macbook.arrays import Floats, Ints
from macbook.errors import InputError
from macbook.selection.pool import Pool, Query


class Beliefs(Protocol):
    """The least that a selector can read."""

    @property
    def posterior_(self) -> Floats:
        """The probability of yes (n_tasks, n_labels), or of each class (n_tasks, n_classes)."""


class Model(Beliefs, Protocol):
    """A fitted model, as the loop and MAC's choice of worker see it. Aggregators qualify too."""

    def expertise(self, task: int, label: int) -> Floats:
        """Each worker's probability of answering this question rightly, shape (n_workers,)."""

    def partial_fit(self, answers: Answers) -> object:
        """Add new answers to those seen so far, and update the model."""


class CountsLabels(Beliefs, Protocol):
    """What :class:`InconsistentQuestions` reads."""

    @property
    def cardinality_(self) -> float:
        """How many labels a task has on average."""


class KnowsConfusion(Beliefs, Protocol):
    """What :class:`InformativeSelector` reads."""

    def confusion(self, task: int, label: int) -> Floats:
        """How each worker would answer this question, shape (n_workers, true class, answer)."""


class Teachable(KnowsConfusion, Protocol):
    """What :class:`TeachingSelector` reads: a model that knows what its classifier does not."""

    def leverage(self) -> Floats:
        """How much each question's truth bears on the classifier, shape (n_tasks, n_labels)."""

    def overlap(self, label: int, task: int, others: Ints) -> Floats:
        """The share, from 0 to 1, of what ``others`` would teach that ``task`` teaches too."""


Read = TypeVar("Read", contravariant=True)


class Selector(Protocol[Read]):
    """Something that chooses the next queries.

    It may list in ``needs`` the protocols above that it reads. A model that does not meet them is
    then refused before a run starts.
    """

    @property
    def reads_model(self) -> bool:
        """Whether the choice depends on the model. If not, it is updated only when scored."""

    def select(self, model: Read, pool: Pool, n: int, rng: np.random.Generator) -> list[Query]:
        """Choose ``n`` open queries, or all that are left, calling ``pool.take`` on each."""


def check_pair(model: object, selector: object, *, fitted: bool) -> None:
    """Refuse a selector that would read what the model does not have."""
    if not (hasattr(selector, "select") and hasattr(selector, "reads_model")):
        raise InputError(f"A selector needs select and reads_model, which {selector!r} lacks.")
    needs: Sequence[type] = getattr(selector, "needs", ())
    names = {name for protocol in needs for name in dir(protocol) if not name.startswith("_")}
    # Names that end in an underscore appear only with the fit.
    due = sorted(name for name in names if fitted or not name.endswith("_"))
    if lacking := [name for name in due if not hasattr(model, name)]:
        raise InputError(
            f"{type(selector).__name__} reads {' and '.join(lacking)}, which this "
            f"{type(model).__name__} does not offer; choose another selector or model."
        )


def yes_no_posterior(model: Beliefs, pool: Pool, reader: object) -> Floats:
    """The posterior, for a ``reader`` that serves multi-label work alone."""
    if model.posterior_.shape != (pool.n_tasks, pool.n_labels):
        raise InputError(
            f"{type(reader).__name__} is for multi-label work; use InformativeSelector instead."
        )
    return model.posterior_
