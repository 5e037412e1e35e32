"""The settings of a comparison. The defaults are the paper's protocol."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral

import numpy as np
import pandas as pd

from macbook.alignment import in_order
from macbook.arrays import Floats
from macbook.crowds import Crowd
from macbook.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Everything but the data and the methods that decides a comparison's results.

    Attributes
    ----------
    queries
        How many answers each run may buy. A question that a worker declines counts as one.
    every
        A run is scored after each this many answers.
    prices
        What one answer costs from each worker: in their order, or by name. By default 1.
    budget
        What each run may spend. It takes the place of ``queries`` and ``every``, and a run is then
        scored after each tenth of it.
    repeats
        How many random splits, each with its own simulated crowd.
    seed
        Fixes the splits, the crowds and the selectors' draws.
    alpha, n_neighbors, xi
        The paper's λ (Eq. 5), k (Eq. 14) and ξ (Eq. 15).
    initial_share, test_share
        The shares of the data in the initial set and the test set. The rest is the pool.
    batch_size
        How many queries are made between updates of the model. By default, each method's own.
    crowd, n_workers, noise
        As in :func:`macbook.crowds.simulate_crowd`. The crowd ``"recorded"`` is a real one. One
        of your own is a function or class, or its name as ``package.module:name``: see
        :func:`make_trial`.
    """

    queries: int = 8000
    every: int = 200
    prices: Sequence[float] | Mapping[object, float] | None = field(default=None, hash=False)
    budget: float | None = None
    repeats: int = 5
    seed: int = 0
    alpha: float = 1e-3
    n_neighbors: int = 10
    xi: float = 0.5
    initial_share: float = 0.025
    test_share: float = 0.5
    batch_size: int | None = None
    crowd: str | Callable[..., Crowd] = "paper"
    n_workers: int | None = None
    noise: float | None = None

    def __post_init__(self) -> None:
        for name, least in _LEAST.items():
            value = getattr(self, name)
            if value is None and name == "batch_size":
                continue
            if not isinstance(value, Integral) or value < least:
                raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
        if not 0 < self.alpha < float("inf"):
            raise InputError(f"alpha must be a number above zero, not {self.alpha}.")
        if self.budget is not None and not 0 < self.budget < float("inf"):
            raise InputError(f"The budget must be a number above zero, not {self.budget}.")
        if not 0 < self.xi < 1:
            raise InputError(f"xi must lie between 0 and 1, not {self.xi}.")
        if not (self.initial_share >= 0 and 0 < self.test_share < 1 - self.initial_share):
            raise InputError(
                f"An initial share of {self.initial_share} and a test share of {self.test_share} "
                "do not split the data into an initial set, a pool and a test set."
            )

    def cost(self, workers: pd.Index) -> Floats:
        """The ``prices`` of the workers so named, shape (n_workers,)."""
        if self.prices is None:
            return np.ones(len(workers))
        given = pd.Series(self.prices) if isinstance(self.prices, Mapping) else self.prices
        cost = np.array(in_order(given, workers, "the prices", "worker"), dtype=float)
        if cost.shape != workers.shape or not (np.isfinite(cost) & (cost >= 0)).all():
            raise InputError(
                f"The prices need one number, zero or more, for each of the {len(workers)} workers."
            )
        return cost


_LEAST = {"queries": 0, "every": 1, "repeats": 1, "seed": 0, "n_neighbors": 1, "batch_size": 1}
