"""MACE: each worker either knows the answer or guesses by a strategy of their own."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from macbook.aggregation import dirichlet
from macbook.aggregation.confusion import normalised
from macbook.aggregation.iteration import IterativeAggregator
from macbook.aggregation.questions import Questions
from macbook.aggregation.settings import check_between
from macbook.aggregation.worker_model import WorkerFit
from macbook.answers import Answers
from macbook.arrays import Floats


@dataclass(kw_only=True)
class MACEFit(WorkerFit):
    """A label's fit. :class:`MACE` describes the fields."""

    competence: Floats
    strategy: Floats


class MACE(IterativeAggregator):
    """Hovy, Berg-Kirkpatrick, Vaswani and Hovy's multi-annotator competence estimation.

    By Equation (11.3), worker j gives the true class with probability k_j, and otherwise draws an
    answer from a strategy ψ_j. All classes are equally likely beforehand. The objective is the
    mean-field lower bound on the log evidence, climbed from the vote, so no restarts are needed.

    Parameters
    ----------
    competence_prior
        Both pseudo-counts of the beta prior on k_j. Below 1, it expects experts and spammers.
    strategy_prior
        The pseudo-count for each answer in the Dirichlet prior on ψ_j.
    max_iter, tol
        The updates stop once two in a row gain less than ``tol`` per answer.

    Attributes
    ----------
    competence_ : array (n_workers,)
        The posterior mean of k_j.
    strategy_ : array (n_workers, n_classes)
        The posterior mean of ψ_j.

    Examples
    --------
    >>> import pandas as pd
    >>> from macbook.aggregation import MACE
    >>> said = {"ann": "xy" * 10, "bob": "xy" * 10, "sam": "x" * 20}
    >>> rows = [(task, who, said[who][task]) for who in said for task in range(20)]
    >>> MACE().fit(pd.DataFrame(rows, columns=["task", "worker", "label"])).competence_.round()
    array([1., 1., 0.])
    """

    def __init__(
        self,
        *,
        competence_prior: float = 0.5,
        strategy_prior: float = 10.0,
        max_iter: int = 1000,
        tol: float = 1e-5,
    ) -> None:
        self.competence_prior = competence_prior
        self.strategy_prior = strategy_prior
        self.max_iter = max_iter
        self.tol = tol

    competence_ = property(lambda self: self._per_label("competence"))
    strategy_ = property(lambda self: self._per_label("strategy"))

    def _matrices(self, fit: MACEFit) -> Floats:
        """Equation (11.3) for every worker, and for a newcomer."""
        knows, strategy = _with_newcomers(fit, len(fit.competence) + 1)
        return knows[..., None] * np.eye(strategy.shape[1]) + ((1 - knows) * strategy)[:, None]

    def _check(self, answers: Answers) -> None:
        super()._check(answers)
        check_between("competence_prior", self.competence_prior, 0)
        check_between("strategy_prior", self.strategy_prior, 0)

    def fit_questions(self, questions: Questions, previous: Any) -> MACEFit:
        state, bounds, converged = self._climb(self._sweeps(questions), questions.n_answers)
        posterior, knew, guessed = state
        competence = normalised(knew + self.competence_prior)[:, 0]
        strategy = normalised(guessed + self.strategy_prior)
        return MACEFit(
            posterior=posterior,
            class_shares=normalised(questions.class_counts(posterior) + 1),
            recall=competence[:, None] + (1 - competence[:, None]) * strategy,
            competence=competence,
            strategy=strategy,
            bounds=bounds,
            converged=converged,
        )

    def _sweeps(
        self, questions: Questions
    ) -> Iterator[tuple[float, tuple[Floats, Floats, Floats]]]:
        """Equation (11.4). The state is the posterior, and each worker's expected counts."""
        given, pair = questions.given, questions.worker * questions.n_classes + questions.value
        # At the start, an answer was known as often as it agrees with the vote, less a little.
        posterior, known_if_right = (
            questions.vote_shares(),
            questions.n_classes / (questions.n_classes + 1),
        )
        while True:
            right = np.bincount(pair, questions.right(posterior), given.size)
            guessed = given - right.reshape(given.shape) * known_if_right
            knew = np.column_stack([(given - guessed).sum(axis=1), guessed.sum(axis=1)])
            log_mode, mode_cost = dirichlet.update(np.full(2, self.competence_prior), knew)
            strategy_prior = np.full(questions.n_classes, self.strategy_prior)
            log_strategy, strategy_cost = dirichlet.update(strategy_prior, guessed)
            knows, guesses = np.exp(log_mode[:, :1]), np.exp(log_mode[:, 1:] + log_strategy)
            posterior, log_normaliser = _infer(questions, knows, guesses)
            known_if_right = knows / (knows + guesses)
            yield log_normaliser - mode_cost - strategy_cost, (posterior, knew, guessed)

    def _judge(self, questions: Questions, fit: Any) -> Floats:
        knows, strategy = _with_newcomers(fit, questions.n_workers)
        return _infer(questions, knows, (1 - knows) * strategy)[0]


def _with_newcomers(fit: MACEFit, n_workers: int) -> tuple[Floats, Floats]:
    """The competence (n_workers, 1) and strategy (n_workers, n_classes); new workers' are even."""
    new = [(0, n_workers - len(fit.competence)), (0, 0)]
    knows = np.pad(fit.competence[:, None], new, constant_values=0.5)
    return knows, np.pad(fit.strategy, new, constant_values=1 / fit.strategy.shape[1])


def _infer(questions: Questions, knows: Floats, guesses: Floats) -> tuple[Floats, float]:
    """Bayes' rule, given the weights of knowing (n_workers, 1) and of each guess (n_workers, C)."""
    worker, value = questions.worker, questions.value
    scores = questions.votes(np.log1p(knows / guesses)[worker, value])
    even = np.full(questions.n_classes, 1 / questions.n_classes)
    posterior, log_normaliser = questions.infer(scores, even)
    return posterior, log_normaliser + float(np.log(guesses)[worker, value].sum())
