"""Community BCC: workers' confusion matrices are noisy copies of a few communities' matrices."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from macbook.aggregation import settings
from macbook.aggregation.bayesian import BayesianAggregator, CrowdPrior
from macbook.aggregation.community.fit import CommunityFit, summarise
from macbook.aggregation.community.inference import Problem, State
from macbook.aggregation.community.score_prior import ScorePrior, diagonal_score
from macbook.aggregation.community.search import Run, Search, evidence_curve
from macbook.aggregation.questions import Questions
from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.errors import InputError
from macbook.wording import counted

MAX_SCORE_CELLS = 20_000_000
MAX_COMMUNITIES = 100
AUTO_COMMUNITIES = range(1, 11)
AUTO_NOISE_PRECISIONS = (0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0)
# One community is held near the prior, and so fixes what the classes mean.
FIRST_PRECISION, OTHER_PRECISION = 10.0, 5.0
GROWTH_BEFORE_NEW_SEARCH = 1.5


class CommunityBCC(BayesianAggregator):
    """Venanzi, Guiver, Kazai, Kohli and Shokouhi's model, with the number of communities learned.

    Each community has a matrix of Gaussian scores. A worker belongs to one community, their scores
    are a Gaussian draw around its scores, and a softmax turns each row into a confusion row.

    The scores have a structured Gaussian posterior, with the tilted bound for the softmax.
    ``log_evidence_`` covers one numbering of the communities, not all of them.

    Parameters
    ----------
    communities : int, sequence of int, or "auto"
        Of several counts, the evidence picks one. "auto" counts up from 1 until two in a row bring
        no gain, to at most 10 or as many as the size limit allows.
    noise_precision : float, sequence of float, or "auto"
        How closely workers copy their community. Of several values, the evidence picks one.
        "auto" steps through seven from 0.5 to 50. A value that is fixed too high makes the search
        cover one loose community with several tight ones.
    worker_belief
        The prior probability that a worker answers rightly. It sets the scores' prior mean.
    score_means : (on, off), or one such pair for each community, optional
        The scores' prior mean on and off the diagonal, instead of one from ``worker_belief``.
    score_precision : float, one for each community, or "auto"
        The prior precision of a community's scores. "auto" is 10 for the first and 5 for the
        others. Under a looser prior, a rare class can be put to use as a kind of hard task.
    community_prior : float, or one for each community
        Dirichlet pseudo-counts for the communities' sizes.
    class_prior
        Dirichlet pseudo-counts for the classes: one number, or a sequence or mapping by class.
        "votes" is one plus the sum of the tasks' vote shares, as in :class:`EBCC`.
    prior
        An earlier model's ``as_prior()``. It settles the communities and the noise precision.
    inference : "propagation" or "variational"
        How tasks and workers inform each other. "propagation" passes messages that leave a task's
        own share out, and its log evidence is Bethe's approximation with a second-order term for
        the scores. "variational" is mean field: its log evidence is a strict lower bound that never
        falls, but it can collapse to one class when workers give only a handful of answers.
    n_init
        How many seeded starts get a short trial. The best is then run to convergence.
    max_iter, tol
        The updates stop once two in a row move the log evidence by under ``tol`` an answer.
    random_state
        Seeds the starts.

    Attributes
    ----------
    n_communities_ : int
    noise_precision_ : float
    memberships_ : array (n_workers, n_communities)
        Communities run from most to least accurate, unless they were given different priors.
    community_sizes_ : array (n_communities,)
        The Dirichlet posterior of the communities' shares: ``community_prior`` plus members.
    community_scores_ : array (n_communities, n_classes, n_classes)
        The scores' posterior mean, with a row for each true class.
    community_score_covariance_ : array (n_communities, n_classes, n_classes, n_classes)
        The posterior covariance of each of those rows.
    community_confusion_ : array (n_communities, n_classes, n_classes)
        The posterior mean of their softmax.
    evidence_curve_ : DataFrame
        ``communities, noise_precision, log_evidence`` for every setting that the search tried.
        ``partial_fit`` searches afresh whenever the answers have grown by half.

    Notes
    -----
    A sweep takes time in proportion to communities × classes × (answers + workers × classes).
    Labels × communities × classes² × workers is limited to 20 million, which takes about 4 GB.

    Examples
    --------
    >>> from macbook.aggregation import CommunityBCC
    >>> from macbook.crowds.planted import plant_communities
    >>> crowd = plant_communities(2, n_workers=40, n_tasks=300)
    >>> model = CommunityBCC().fit(crowd.answers)
    >>> model.n_communities_
    2
    >>> model.workers_table().groupby("community").size().tolist()
    [20, 20]
    """

    def __init__(
        self,
        communities: Any = "auto",
        *,
        noise_precision: Any = "auto",
        worker_belief: float = 0.7,
        score_means: Any = None,
        score_precision: Any = "auto",
        community_prior: Any = 10.0,
        class_prior: Any = "votes",
        prior: CrowdPrior | None = None,
        inference: str = "propagation",
        n_init: int = 3,
        max_iter: int = 1000,
        tol: float = 1e-6,
        random_state: Any = 0,
    ) -> None:
        self.communities = communities
        self.noise_precision = noise_precision
        self.worker_belief = worker_belief
        self.score_means = score_means
        self.score_precision = score_precision
        self.community_prior = community_prior
        self.class_prior = class_prior
        self.prior = prior
        self.inference = inference
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    n_communities_ = property(lambda self: self._per_label("n_communities"))
    noise_precision_ = property(lambda self: self._per_label("noise_precision"))
    memberships_ = property(lambda self: self._per_label("memberships"))
    community_sizes_ = property(lambda self: self._per_label("community_sizes"))
    community_scores_ = property(lambda self: self._per_label("community_scores"))
    community_score_covariance_ = property(lambda self: self._per_label("score_covariance"))
    community_confusion_ = property(lambda self: self._per_label("community_confusion"))
    evidence_curve_ = property(lambda self: self._per_label("evidence_curve"))

    def workers_table(self) -> pd.DataFrame:
        """``worker, answers, accuracy`` and the likeliest ``community``, counted from 0.

        In multi-label work each label has its own communities, in a column ``community_LABEL``.
        """
        table, labels = super().workers_table(), self.answers_.labels
        names = ["community"] if labels is None else [f"community_{name}" for name in labels]
        likeliest = np.stack([fit.memberships.argmax(axis=1) for fit in self.fits_], axis=1)
        return table.join(pd.DataFrame(likeliest, columns=names))

    def notes(self) -> list[str]:
        counts = [fit.n_communities for fit in self.fits_]
        if min(counts) == max(counts):
            return [f"The workers form {counted(counts[0], 'community', 'communities')}."]
        return [f"The workers form {min(counts)} to {max(counts)} communities, by label."]

    def _check(self, answers: Answers) -> None:
        super()._check(answers)
        settings.check_count("n_init", self.n_init)
        counts = self._counts(answers)
        for count in counts:
            settings.check_count("communities", count)
            if count > MAX_COMMUNITIES:
                raise InputError(f"communities must be at most {MAX_COMMUNITIES}, not {count}.")
            for noise in self._noises():
                settings.check_between("noise_precision", noise, 1e-3, 1e6)
        what = f"Community BCC's scores for {answers}"
        settings.check_size(max(counts) * _cells(answers), MAX_SCORE_CELLS, what)

    def _counts(self, answers: Answers) -> list[int]:
        room = max(MAX_SCORE_CELLS // _cells(answers), 1)
        return _candidates("communities", self.communities, AUTO_COMMUNITIES[:room])

    def _noises(self) -> list[float]:
        return _candidates("noise_precision", self.noise_precision, AUTO_NOISE_PRECISIONS)

    def _problem(self, questions: Questions, count: int, noise: float) -> Problem:
        communities, each = pd.RangeIndex(count), "community (give communities as one number)"
        precision = self.score_precision
        if isinstance(precision, str) and precision == "auto":
            precision = [FIRST_PRECISION, *[OTHER_PRECISION] * (count - 1)]
        precision = settings.positive("score_precision", precision, communities, each)
        if self.score_means is None:
            variances = 1 / precision + 1 / noise
            means = [
                (diagonal_score(self.worker_belief, questions.n_classes, v), 0) for v in variances
            ]
        else:
            means = self.score_means
        on, off = settings.spread("score_means, as (on, off),", means, (count, 2), each).T
        mean = np.where(np.eye(questions.n_classes), on[:, None, None], off[:, None, None])
        sizes = settings.positive("community_prior", self.community_prior, communities, each)
        class_prior, earlier = self._priors(questions)
        return Problem(
            questions,
            ScorePrior(mean, precision, noise),
            sizes,
            class_prior,
            None if earlier is None else earlier.grown(questions),
            propagate=self.inference == "propagation",
        )

    def fit_questions(self, questions: Questions, previous: CommunityFit | None) -> CommunityFit:
        counts, noises = self._counts(questions.answers), self._noises()
        earlier = self._priors(questions)[1]

        def allowed(state: State) -> bool:
            return len(state.memberships) in counts and state.noise in noises

        if earlier is not None and not allowed(earlier):
            raise InputError("The prior was fitted with other communities or noise_precision.")
        if previous is not None and allowed(previous.state):
            searched = previous.answers_at_search
            if earlier is not None or questions.n_answers <= GROWTH_BEFORE_NEW_SEARCH * searched:
                run = self._resume(questions, previous.state, self._start(questions, previous))
                return self._summary(run, previous.evidence_curve, searched)
        if earlier is not None:
            run = self._resume(questions, earlier, questions.vote_shares())
            curve = evidence_curve({(len(earlier.memberships), earlier.noise): run.bounds[-1]})
            return self._summary(run, curve, questions.n_answers)
        search = Search(
            partial(self._problem, questions),
            questions.vote_shares(),
            seed=settings.seed(self.random_state),
            n_init=self.n_init,
            max_iter=self.max_iter,
            tol=self.tol,
        )
        run = search.run(counts, noises, stop_early=isinstance(self.communities, str))
        return self._summary(run, evidence_curve(search.evidence), questions.n_answers)

    def _summary(self, run: Run, curve: pd.DataFrame, answers_at_search: int) -> CommunityFit:
        given = ((self.score_means, 2), (self.score_precision, 1), (self.community_prior, 1))
        are_alike = all(np.ndim(p) < ndim or len(np.unique(p, axis=0)) == 1 for p, ndim in given)
        return summarise(run, curve, answers_at_search, by_accuracy=are_alike)

    def _resume(self, questions: Questions, last: State, posterior: Floats) -> Run:
        problem = self._problem(questions, len(last.memberships), last.noise)
        start = last.grown(questions)._replace(posterior=posterior)
        return Run(problem, *self._climb(problem.sweeps(start), questions.n_answers))


def _cells(answers: Answers) -> int:
    """The numbers that one community needs: its workers' scores, and its covariances."""
    return answers.n_labels * answers.n_classes**2 * (answers.n_workers + answers.n_classes)


def _candidates(name: str, given: Any, auto: Iterable[Any]) -> list[Any]:
    if isinstance(given, str):
        values = list(auto) if given == "auto" else []
    else:
        values = list(given) if isinstance(given, Iterable) else [given]
    if not values:
        raise InputError(f"{name} must be a number, several numbers or 'auto', not {given!r}.")
    return values
