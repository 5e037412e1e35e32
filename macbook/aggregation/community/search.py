"""Restarts, and the search by evidence for the number of communities and the noise precision."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from macbook.aggregation.community.inference import Problem, State
from macbook.aggregation.iteration import climb
from macbook.arrays import Floats

TRIAL_SWEEPS = 6
SAME_START = 1e-3
USUAL_NOISE = 5.0
PATIENCE = 2
SEARCH_SLACK = 10
"""Settings are compared at this many times the tolerance. Only the winner is then finished."""


class Run(NamedTuple):
    """The updates, followed from one start."""

    problem: Problem
    state: State
    bounds: list[float]
    converged: bool


def evidence_curve(evidence: dict[tuple[int, float], float]) -> pd.DataFrame:
    """A table of the log evidence at each (number of communities, noise precision)."""
    rows = sorted((*setting, value) for setting, value in evidence.items())
    return pd.DataFrame(rows, columns=["communities", "noise_precision", "log_evidence"])


class Search:
    """Fits the model at several settings, and keeps the fit with the highest evidence.

    Parameters
    ----------
    problem
        Gives the problem for a number of communities and a noise precision.
    posterior : array (n_tasks, n_classes)
        A first guess at the true classes.
    seed, n_init, max_iter, tol
        As in :class:`macbook.aggregation.CommunityBCC`.
    """

    def __init__(
        self,
        problem: Callable[[int, float], Problem],
        posterior: Floats,
        *,
        seed: int,
        n_init: int,
        max_iter: int,
        tol: float,
    ) -> None:
        self.problem, self.posterior = problem, posterior
        self.seed, self.n_init, self.max_iter, self.tol = seed, n_init, max_iter, tol
        self.evidence: dict[tuple[int, float], float] = {}
        self.best: Run

    def run(self, counts: Sequence[int], noises: Sequence[float], *, stop_early: bool) -> Run:
        """Search over the counts, then over the noise, and again until the noise stays put.

        With ``stop_early``, a walk up the counts ends after ``PATIENCE`` that bring no gain.
        """
        noise = min(noises, key=lambda value: abs(np.log(value / USUAL_NOISE)))
        # Several tight communities can cover one loose one, and then no change of the noise alone
        # would gain. So the fewest communities get their best noise too.
        self._evidence(min(counts), noise)
        self._vary_noise(noises)
        while True:
            top, since_top = -np.inf, 0
            for count in counts:
                bound = self._evidence(count, noise)
                top, since_top = (bound, 0) if bound > top else (top, since_top + 1)
                if stop_early and since_top == PATIENCE:
                    break
            self._vary_noise(noises)
            if self.best.state.noise == noise:
                return self._finished(self.best)
            noise = self.best.state.noise

    def _vary_noise(self, noises: Sequence[float]) -> None:
        """From the best fit so far, step the noise precision down, and up, while that gains."""
        count, start = len(self.best.state.memberships), self.best.state.noise
        looser = sorted((noise for noise in noises if noise < start), reverse=True)
        for direction in (looser, sorted(noise for noise in noises if noise > start)):
            for noise in direction:
                self._evidence(count, noise, self.best.state)
                if self.best.state.noise != noise:
                    break

    def _evidence(self, count: int, noise: float, start: State | None = None) -> float:
        if (count, noise) not in self.evidence:
            problem = self.problem(count, noise)
            bounds, start = self._best_trial(problem, count) if start is None else ([], start)
            run = self._continued(Run(problem, start, bounds, False), self.tol * SEARCH_SLACK)
            run = self._best_naming(run)
            # A gain within rounding error must not decide, or names and row order would.
            if run.bounds[-1] > max(self.evidence.values(), default=-np.inf) + 1e-6:
                self.best = run
            self.evidence[count, noise] = run.bounds[-1]
        return self.evidence[count, noise]

    def _best_naming(self, run: Run) -> Run:
        """Rename the true classes to suit the most consistent community, if the evidence agrees.

        The answers fit as well under any naming, and the updates cannot cross from one to another.
        So a run can end up taking a community that shifts every class for the careful one.
        """
        state = run.state
        said = np.einsum("gj,gcaj->gac", state.memberships, state.counts)
        namings = [linear_sum_assignment(own, maximize=True) for own in said]
        right = np.array([own[naming].sum() for own, naming in zip(said, namings, strict=True)])
        best = np.argmax(right / (said.sum(axis=(1, 2)) + said[0].size))
        if right[best] < np.trace(said[best]) + 1:
            return run
        classes = namings[best][1]
        # The communities start afresh, since another of them may now suit each one's prior.
        rng = np.random.default_rng(self.seed)
        start = run.problem.seeded_start(state.posterior[:, classes], rng)
        renamed = self._continued(Run(run.problem, start, [], False), self.tol * SEARCH_SLACK)
        return renamed if renamed.bounds[-1] > run.bounds[-1] else run

    def _finished(self, run: Run) -> Run:
        run = self._continued(run, self.tol)
        self.evidence[len(run.state.memberships), run.state.noise] = run.bounds[-1]
        return run

    def _continued(self, run: Run, tol: float) -> Run:
        problem, left = run.problem, self.max_iter - len(run.bounds)
        if left == 0:
            return run._replace(converged=False)
        state, more, converged = climb(
            problem.sweeps(run.state), problem.questions.n_answers, left, tol
        )
        return Run(problem, state, run.bounds + more, converged)

    def _best_trial(self, problem: Problem, count: int) -> tuple[list[float], State]:
        """Give each seeded start a few sweeps, and return the one that has climbed highest."""
        rng = np.random.default_rng([self.seed, count])
        if count == 1 or self.n_init == 1 or self.max_iter <= TRIAL_SWEEPS:
            return [], problem.seeded_start(self.posterior, rng)

        def trials() -> Iterator[tuple[list[float], State]]:
            seen: list[float] = []
            for _ in range(self.n_init):
                sweeps = problem.sweeps(problem.seeded_start(self.posterior, rng))
                first = next(sweeps)[0]
                # Clear communities give the same start again and again.
                if all(abs(first - other) > SAME_START for other in seen):
                    seen.append(first)
                    state, more, _ = climb(
                        sweeps, problem.questions.n_answers, TRIAL_SWEEPS - 1, tol=0
                    )
                    yield [first, *more], state

        return max(trials(), key=lambda result: round(result[0][-1], 6))
