"""Following a model's updates until its objective levels off."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeVar

from macbook.aggregation.base import Aggregator
from macbook.aggregation.settings import check_between, check_count
from macbook.answers import Answers

State = TypeVar("State")


class IterativeAggregator(Aggregator):
    """An aggregator that learns by climbing an objective.

    Attributes
    ----------
    bounds_ : list of float
        The objective after each iteration. Under EM and variational inference it never falls.
    """

    max_iter: int
    tol: float

    @property
    def bounds_(self) -> Any:
        """The objective after each iteration."""
        return self._per_label("bounds")

    def _check(self, answers: Answers) -> None:
        super()._check(answers)
        check_count("max_iter", self.max_iter)
        if self.tol != 0:
            check_between("tol", self.tol, 0)

    def _climb(
        self, sweeps: Iterator[tuple[float, State]], n_answers: int
    ) -> tuple[State, list[float], bool]:
        return climb(sweeps, n_answers, self.max_iter, self.tol)


def has_levelled_off(bounds: list[float], n_answers: int, tol: float) -> bool:
    """Whether the last two iterations moved the objective by under ``tol`` per answer."""
    return len(bounds) > 2 and max(bounds[-3:]) - min(bounds[-3:]) < tol * max(n_answers, 1)


def climb(
    sweeps: Iterator[tuple[float, State]], n_answers: int, max_iter: int, tol: float
) -> tuple[State, list[float], bool]:
    """Follow (objective, state) pairs until the objective :func:`has_levelled_off`.

    Returns the last state, every objective, and whether the climb levelled off.
    """
    bounds: list[float] = []
    for bound, state in islice(sweeps, max_iter):
        bounds.append(bound)
        if has_levelled_off(bounds, n_answers, tol):
            return state, bounds, True
    return state, bounds, False
