"""Bayesian classifier combination: Dawid and Skene's model with Dirichlet priors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from macbook.aggregation import dirichlet
from macbook.aggregation.bayesian import BayesianAggregator, BayesianFit, CrowdPrior
from macbook.aggregation.confusion import diagonals, normalised
from macbook.aggregation.tally import Tally
from macbook.arrays import Floats


@dataclass(kw_only=True)
class BCCFit(BayesianFit):
    """A label's fit, with the Dirichlet parameters (n_workers, true class, answer) of each row."""

    concentration: Floats


class BCC(BayesianAggregator):
    """Kim and Ghahramani's independent model, fitted by mean-field variational Bayes.

    The defaults are the priors of the Community BCC authors' program.

    Parameters
    ----------
    worker_belief
        The prior probability b of a right answer. Each confusion row has a Dirichlet prior with
        1 off the diagonal and (n_classes - 1) b / (1 - b) on it.
    class_prior
        Dirichlet pseudo-counts for the classes: one number, or a sequence or mapping by class.
    prior
        An earlier model's ``as_prior()``.
    max_iter, tol
        The updates stop once an iteration raises the bound by less than ``tol`` for each answer.

    Attributes
    ----------
    concentration_ : array (n_workers, n_classes, n_classes)
        The Dirichlet posterior of each confusion row, whose mean is ``confusion_``.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"task": [1, 1, 2], "worker": [*"uvu"], "label": [*"xxy"]})
    >>> model = BCC().fit(table)
    >>> model.predict().tolist()
    ['x', 'y']
    >>> model.worker_confusion("a stranger").to_numpy().round(2)
    array([[0.7, 0.3],
           [0.3, 0.7]])
    """

    def __init__(
        self,
        *,
        worker_belief: float = 0.7,
        class_prior: Any = 1.0,
        prior: CrowdPrior | None = None,
        max_iter: int = 1000,
        tol: float = 1e-7,
    ) -> None:
        self.worker_belief = worker_belief
        self.class_prior = class_prior
        self.prior = prior
        self.max_iter = max_iter
        self.tol = tol

    @property
    def concentration_(self) -> Any:
        """The Dirichlet posterior of each confusion row."""
        return self._per_label("concentration")

    def _fit_label(self, tally: Tally, previous: Any) -> BCCFit:
        odds = self.worker_belief / (1 - self.worker_belief)
        row_prior = np.where(np.eye(tally.n_classes), max(tally.n_classes - 1, 1) * odds, 1.0)
        class_prior = self._class_prior(tally.answers.classes)
        earlier = self._earlier(tally)
        sweeps = _sweeps(
            tally,
            self._start(tally, previous),
            class_prior + earlier.class_counts,
            row_prior + earlier.confusion_counts,
        )
        posterior, bounds, converged = self._climb(sweeps, tally)
        experience = self._experience(tally, posterior, bounds[-1])
        class_shares = normalised(class_prior + experience.class_counts)
        concentration = row_prior + experience.confusion_counts
        confusion = normalised(concentration)
        posterior[~tally.informed] = class_shares
        return BCCFit(
            posterior=posterior,
            class_shares=class_shares,
            recall=diagonals(confusion),
            confusion=confusion,
            concentration=concentration,
            newcomer=normalised(row_prior),
            experience=experience,
            bounds=bounds,
            converged=converged,
        )


def _sweeps(
    tally: Tally, posterior: Floats, class_prior: Floats, row_prior: Floats
) -> Iterator[tuple[float, Floats]]:
    """Update the Dirichlets, then the true classes, and yield the bound and the classes."""
    while True:
        log_shares, class_cost = dirichlet.update(class_prior, tally.class_counts(posterior))
        log_confusion, worker_cost = dirichlet.update(row_prior, tally.confusion_counts(posterior))
        posterior, log_normaliser = tally.infer_classes(log_shares, log_confusion)
        yield log_normaliser - class_cost - worker_cost, posterior
