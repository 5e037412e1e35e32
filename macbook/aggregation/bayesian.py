"""What BCC and Community BCC share: priors, evidence, and handing a posterior on as a prior."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr
from sklearn.utils.validation import check_is_fitted

from macbook.aggregation.confusion import ConfusionAggregator, ConfusionFit
from macbook.aggregation.settings import check_between, positive
from macbook.aggregation.tally import Tally
from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.errors import InputError


@dataclass(frozen=True)
class Experience:
    """All that earlier tasks say about one label's crowd, as expected counts.

    The model's first prior times the likelihood of these counts is its posterior after those
    tasks. So adding them to the counts of new tasks uses that posterior as the prior.

    Attributes
    ----------
    class_counts : array (n_classes,)
    confusion_counts : array (n_workers, true class, answer)
    log_evidence
        The log probability of the counts, which normalises that posterior.
    """

    class_counts: Floats
    confusion_counts: Floats
    log_evidence: float = 0.0

    def grown(self, n_workers: int, n_classes: int) -> Experience:
        """The same counts, with zeros for further workers and classes."""
        workers = (0, n_workers - len(self.confusion_counts))
        classes = (0, n_classes - len(self.class_counts))
        return Experience(
            np.pad(self.class_counts, classes),
            np.pad(self.confusion_counts, (workers, classes, classes)),
            self.log_evidence,
        )


NO_EXPERIENCE = Experience(np.zeros(0), np.zeros((0, 0, 0)))


@dataclass(frozen=True, eq=False, repr=False)
class CrowdPrior:
    """A fitted model's posterior about its crowd, as ``as_prior`` returns it."""

    names: Answers
    labels: tuple[Experience, ...]

    def __repr__(self) -> str:
        return f"CrowdPrior({self.names.n_workers} workers)"


@dataclass(kw_only=True)
class BayesianFit(ConfusionFit):
    """A label's fit, with the counts (earlier ones included) that its posterior rests on."""

    experience: Experience


class BayesianAggregator(ConfusionAggregator):
    """An aggregator with priors on the classes and workers, fitted by variational Bayes.

    Attributes
    ----------
    log_evidence_ : float
        The variational lower bound on the log probability of the answers and gold labels, summed
        over labels. With a ``prior`` it is conditional on the earlier answers.
    """

    worker_belief: float
    class_prior: Any
    prior: CrowdPrior | None

    @property
    def log_evidence_(self) -> float:
        """The variational lower bound on the log evidence."""
        check_is_fitted(self)
        return sum(fit.bounds[-1] for fit in self.fits_)

    def as_prior(self) -> CrowdPrior:
        """The posterior about the crowd, to pass as ``prior`` to a model with the same settings.

        It holds nothing about single tasks. Workers, classes and labels are matched by name.
        """
        check_is_fitted(self)
        names = self.answers_.take([]).reindex(tasks=[])
        return CrowdPrior(names, tuple(fit.experience for fit in self.fits_))

    def _prepare(self, answers: Answers) -> Answers:
        if self.prior is None:
            return answers
        if not isinstance(self.prior, CrowdPrior):
            raise InputError("prior must be what a fitted model's as_prior() returns.")
        return self.prior.names.extend(answers)

    def _check(self, answers: Answers) -> None:
        super()._check(answers)
        check_between("worker_belief", self.worker_belief, 0, 1)

    def _class_prior(self, classes: pd.Index) -> Floats:
        return positive("class_prior", self.class_prior, classes, "class")

    def _earlier(self, tally: Tally) -> Experience:
        """What the ``prior`` knows of this label."""
        labels = () if self.prior is None else self.prior.labels
        earlier = labels[tally.label] if tally.label < len(labels) else NO_EXPERIENCE
        return earlier.grown(tally.n_workers, tally.n_classes)

    def _experience(self, tally: Tally, posterior: Floats, bound: float) -> Experience:
        earlier = self._earlier(tally)
        # The bound is the counts' log probability plus the entropy of the true classes.
        entropy = float(entr(posterior[tally.informed]).sum())
        return Experience(
            earlier.class_counts + tally.class_counts(posterior),
            earlier.confusion_counts + tally.confusion_counts(posterior),
            earlier.log_evidence + bound - entropy,
        )
