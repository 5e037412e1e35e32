"""The settings of a comparison. The defaults are the paper's protocol."""

from dataclasses import dataclass
from numbers import Integral

from macbook.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Everything but the data and the methods that decides a comparison's results.

    Attributes
    ----------
    queries
        How many answers each run may buy.
    every
        The classifier is scored after each this many answers.
    repeats
        How many random splits, each with its own simulated crowd.
    seed
        Fixes the splits, the crowds and the selectors' draws.
    alpha, n_neighbors, xi
        The paper's λ (Eq. 5), k (Eq. 14) and ξ (Eq. 15).
    initial_share, test_share
        The shares of the data in the initial set and the test set. The rest is the pool.
    batch_size
        How many queries are made between updates of the model.
    crowd, n_workers, noise
        As in :func:`macbook.crowds.simulate_crowd`. The crowd ``"recorded"`` is a real one.
    """

    queries: int = 8000
    every: int = 200
    repeats: int = 5
    seed: int = 0
    alpha: float = 1e-3
    n_neighbors: int = 10
    xi: float = 0.5
    initial_share: float = 0.025
    test_share: float = 0.5
    batch_size: int = 1
    crowd: str = "paper"
    n_workers: int | None = None
    noise: float | None = None

    def __post_init__(self) -> None:
        for name, least in _LEAST.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or value < least:
                raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
        if not 0 < self.alpha < float("inf"):
            raise InputError(f"alpha must be a number above zero, not {self.alpha}.")
        if not 0 < self.xi < 1:
            raise InputError(f"xi must lie between 0 and 1, not {self.xi}.")
        if not (self.initial_share >= 0 and 0 < self.test_share < 1 - self.initial_share):
            raise InputError(
                f"An initial share of {self.initial_share} and a test share of {self.test_share} "
                "do not split the data into an initial set, a pool and a test set."
            )


_LEAST = {"queries": 0, "every": 1, "repeats": 1, "seed": 0, "n_neighbors": 1, "batch_size": 1}
