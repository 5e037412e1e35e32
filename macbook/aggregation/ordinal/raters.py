"""How a rater turns a value into a grade.

Grades are numbered from the lowest up, and values are measured in the grades' mean spacing.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtr

from macbook.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Raters:
    """The parameters of Equation (12.2), and those of their priors, Equation (12.3).

    Attributes
    ----------
    bias, log_noise : arrays (n_workers,)
        A rater's precision is ``exp(-2 log_noise)``.
    guesses : array (n_workers, n_grades)
        The probability that a rater ignores the task and gives this grade.
    edges : array (n_grades + 1,)
        The thresholds, between the two ends of the scale.
    usual_noise, usual_guesses
        The prior means of ``log_noise`` and ``guesses``.
    """

    bias: Floats
    log_noise: Floats
    guesses: Floats
    edges: Floats
    usual_noise: float
    usual_guesses: Floats
    bias_variance: float
    noise_variance: float

    def with_newcomers(self, n_workers: int) -> Self:
        """The parameters of ``n_workers`` raters, of whom those beyond the known are typical."""
        more = n_workers - len(self.bias)
        return replace(
            self,
            bias=np.pad(self.bias, (0, more)),
            log_noise=np.pad(self.log_noise, (0, more), constant_values=self.usual_noise),
            guesses=np.vstack([self.guesses, np.tile(self.usual_guesses, (more, 1))]),
        )

    def likelihood(self, worker: Ints, grade: Ints, values: Floats) -> Floats:
        """Equation (12.2) for n ratings at each of some ``values``, shape (n, n_values)."""
        below, above = self._margins(worker, grade, values)
        within = ndtr(above) - ndtr(below)
        return self._attention(worker) * within + self.guesses[worker, grade, None]

    def slopes(self, worker: Ints, grade: Ints, values: Floats) -> Floats:
        """The derivatives of :meth:`likelihood`, shape (4, n, n_values).

        They are in the rater's bias and log noise, and in the grade's lower and upper threshold.
        """
        below, above = self._margins(worker, grade, values)
        scale, noise = self._attention(worker) / np.sqrt(2 * np.pi), self._noise(worker)
        at_below, at_above = (scale * np.exp(-np.minimum(m**2, 200) / 2) for m in (below, above))
        lower, upper = -at_below / noise, at_above / noise
        return np.array([-lower - upper, below * at_below - above * at_above, lower, upper])

    def grades_of(self, grid: Floats) -> Floats:
        """The share of each point's stretch of the scale in each grade, (n_points, n_grades)."""
        step = grid[1] - grid[0]
        return np.diff(np.clip((self._cuts - grid[:, None]) / step + 0.5, 0, 1))

    @property
    def _cuts(self) -> Floats:
        """Nothing lies beyond the outer grades, so their outer thresholds are out of all reach."""
        return np.r_[-1e6, self.edges[1:-1], 1e6]

    def _margins(self, worker: Ints, grade: Ints, values: Floats) -> tuple[Floats, Floats]:
        felt, noise = values + self.bias[worker, None], self._noise(worker)
        below, above = self._cuts[grade, None], self._cuts[grade + 1, None]
        return (below - felt) / noise, (above - felt) / noise

    def _noise(self, worker: Ints) -> Floats:
        return np.exp(self.log_noise[worker, None])

    def _attention(self, worker: Ints) -> Floats:
        return 1 - self.guesses.sum(axis=1)[worker, None]
