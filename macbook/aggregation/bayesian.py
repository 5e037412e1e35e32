"""What BCC and Community BCC share: priors, evidence, and handing a posterior on as a prior."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from sklearn.utils.validation import check_is_fitted

from macbook.aggregation.confusion import check_confusion_size
from macbook.aggregation.iteration import IterativeAggregator
from macbook.aggregation.questions import Questions
from macbook.aggregation.settings import check_between, positive
from macbook.aggregation.worker_model import WorkerFit
from macbook.answers import Answers, joined
from macbook.arrays import Floats
from macbook.errors import InputError

INFERENCES = ("propagation", "variational")


@dataclass(kw_only=True)
class BayesianFit(WorkerFit):
    """A label's fit, with the Dirichlet posterior (n_classes,) of the class shares."""

    class_concentration: Floats

    def about_workers(self) -> Any:
        """All that the posterior holds about the workers, and nothing about single tasks."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False)
class CrowdPrior:
    """A fitted model's posterior about its crowd, as ``as_prior`` returns it."""

    model: type
    names: Answers
    classes: tuple[Floats, ...]
    workers: tuple[Any, ...]

    def __repr__(self) -> str:
        return f"CrowdPrior({self.model.__name__}, {self.names.n_workers} workers)"


class BayesianAggregator(IterativeAggregator):
    """An aggregator with priors on the classes and on the workers.

    Attributes
    ----------
    log_evidence_ : float
        The log probability of the answers and gold labels, summed over labels, as the last entry
        of ``bounds_`` approximates it. With a ``prior`` it is conditional on the earlier answers.
    """

    worker_belief: float
    class_prior: Any
    prior: CrowdPrior | None
    inference: str

    @property
    def log_evidence_(self) -> float:
        """The approximate log evidence."""
        check_is_fitted(self)
        return sum(fit.bounds[-1] for fit in self.fits_)

    def as_prior(self) -> CrowdPrior:
        """The posterior about the crowd, to pass as ``prior`` to a model with the same settings.

        That model then learns from new tasks alone. Workers, classes and labels are matched by
        name. Workers and labels may be new, but classes may not.
        """
        check_is_fitted(self)
        return CrowdPrior(
            type(self),
            self.answers_.take([]).reindex(tasks=[]),
            tuple(fit.class_concentration for fit in self.fits_),
            tuple(fit.about_workers() for fit in self.fits_),
        )

    def _prepare(self, answers: Answers) -> Answers:
        if self.prior is None:
            return answers
        if not isinstance(self.prior, CrowdPrior) or self.prior.model is not type(self):
            raise InputError(f"prior must come from a fitted {type(self).__name__}'s as_prior().")
        return joined(self.prior.names, answers)

    def _check(self, answers: Answers) -> None:
        super()._check(answers)
        check_confusion_size(answers, answers.n_labels)
        check_between("worker_belief", self.worker_belief, 0, 1)
        if self.inference not in INFERENCES:
            raise InputError(f"inference must be one of {INFERENCES}, not {self.inference!r}.")
        if self.prior is not None and answers.n_classes != self.prior.names.n_classes:
            stranger = answers.classes.tolist()[-1]
            raise InputError(f"The answers use the class {stranger!r}, which the prior never saw.")

    def _start(self, questions: Questions, previous: Any) -> Floats:
        """The first guess at the true classes: the vote, or what the last fit makes of them."""
        return questions.vote_shares() if previous is None else self._judge(questions, previous)

    def _priors(self, questions: Questions) -> tuple[Floats, Any]:
        """This label's pseudo-counts for the classes, and what ``prior`` knows of its workers."""
        if self.prior is not None and questions.label < len(self.prior.classes):
            return self.prior.classes[questions.label], self.prior.workers[questions.label]
        if isinstance(self.class_prior, str) and self.class_prior == "votes":
            return 1 + questions.class_counts(questions.vote_shares()), None
        return positive("class_prior", self.class_prior, questions.answers.classes, "class"), None
