"""The ordinal model behind the aggregators' interface."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from macbook.aggregation.confusion import normalised
from macbook.aggregation.dependence import find_dependence
from macbook.aggregation.iteration import IterativeAggregator
from macbook.aggregation.ordinal.alike_raters import alike_raters
from macbook.aggregation.ordinal.inference import LatentScale, grid_size
from macbook.aggregation.ordinal.raters import Raters
from macbook.aggregation.ordinal.scale import grade_scores
from macbook.aggregation.questions import Questions
from macbook.aggregation.settings import check_size
from macbook.aggregation.worker_groups import ALONE, encode_groups
from macbook.aggregation.worker_model import WorkerFit
from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Floats, Ints

MAX_GRID_CELLS = 100_000_000


@dataclass(kw_only=True)
class OrdinalFit(WorkerFit):
    """The fit, with the raters, the grid, and each label's prior on it (n_labels, n_points)."""

    raters: Raters
    grid: Floats
    density: Floats
    places: Floats  # Where a task of each grade is likely to lie, (n_classes, n_points).


class OrdinalModel(IterativeAggregator):
    """Each task has a value on a scale. A rater feels it with a bias and some noise, and rounds it.

    This is Equation (12.2), in which a rater may also guess. The thresholds between grades are
    learned, and shared by all raters. So are the priors on the raters, so that a crowd of equals is
    treated as one. With a rating for each label, a rater has one bias and one precision for all.

    Parameters
    ----------
    classes : list, optional
        The grades from lowest to highest. Numbers need no such list. Names count as 1, 2, 3, ...
    groups : mapping or Series from worker to group, optional
        Raters who may err alike, as in :class:`AutoAggregator`. If none are named, the one group
        that is most surely too alike is found.
    max_iter, tol
        EM stops once two iterations move the ratings' log probability by under ``tol`` per rating.

    Attributes
    ----------
    group_correlation_ : Series
        For each group named, the correlation of two members' errors: Equation (12.7).
    scores_ : array (n_classes,)
        Each class's number.
    leniency_, precision_ : arrays (n_workers,)
        How much higher than the usual rater each one rates, and one over the variance of their
        noise, both in the units of ``scores_``.
    thresholds_ : array (n_classes - 1,)
        The values at which one grade gives way to the next, from the lowest up.

    Examples
    --------
    >>> import pandas as pd
    >>> from macbook.aggregation import OrdinalModel
    >>> rows = [(task, "ann", 1 + task % 4) for task in range(40)]
    >>> rows += [(task, "bob", 2 + task % 4) for task in range(40)]
    >>> model = OrdinalModel().fit(pd.DataFrame(rows, columns=["task", "worker", "label"]))
    >>> model.leniency_.round(1)
    array([-0.5,  0.5])
    """

    scores_: Floats

    pools_labels = takes_ratings = True
    assumes_independence = False

    def __init__(
        self, classes: Any = None, *, groups: Any = None, max_iter: int = 1000, tol: float = 3e-5
    ) -> None:
        self.classes = classes
        self.groups = groups
        self.max_iter = max_iter
        self.tol = tol

    def workers_table(self) -> pd.DataFrame:
        """``worker, answers, accuracy, leniency, precision``. Accuracy is of the exact grade."""
        return super().workers_table().assign(leniency=self.leniency_, precision=self.precision_)

    def _check(self, answers: Answers) -> None:
        super()._check(answers)
        n_pairs = min(len(answers), answers.n_workers * answers.n_classes)
        cells = max(answers.n_tasks * answers.n_labels, 8 * n_pairs) * grid_size(answers.n_classes)
        check_size(cells, MAX_GRID_CELLS, f"The ordinal model's grid for {answers}")

    def fit_questions(self, questions: Questions, previous: Any) -> OrdinalFit:
        """Run Algorithm 12.1, always from the start."""
        answers = questions.answers
        self.scores_ = grade_scores(answers.classes, self.classes)
        self._rank: Ints = self.scores_.argsort().argsort()
        is_named = (encode_groups(self.groups, answers.workers)[0] != ALONE).any()
        groups = self.groups
        if not is_named:
            groups = dict.fromkeys(answers.workers[alike_raters(answers, self.scores_)], "found")
        self._dependence = find_dependence(answers, groups, self.scores_)
        self.group_correlation_ = self._dependence.named_correlations[: None if is_named else 0]
        scale = self._scale(questions)
        size = round(scale.questions.weight.sum())
        (raters, density, beliefs), bounds, converged = self._climb(scale.sweeps(), size)

        unit = np.ptp(self.scores_) / max(answers.n_classes - 1, 1) or 1.0
        self.leniency_ = unit * raters.bias
        self.precision_ = np.exp(-2 * raters.log_noise) / unit**2
        self.thresholds_ = self.scores_.min() + unit * raters.edges[1:-1]
        grades = raters.grades_of(scale.grid)[:, self._rank]
        places = normalised((grades.T + 1e-300) * density.mean(axis=0))
        hits = [_ratings(raters, scale.grid, at) @ places[c] for c, at in enumerate(self._rank)]
        return OrdinalFit(
            posterior=beliefs @ grades,
            class_shares=normalised(density @ grades + 1e-12),
            recall=np.column_stack(hits),
            raters=raters,
            grid=scale.grid,
            density=density,
            places=places,
            bounds=bounds,
            converged=converged,
        )

    def _matrices(self, fit: OrdinalFit) -> Floats:
        raters = fit.raters.with_newcomers(len(fit.recall) + 1)
        return np.stack([_ratings(raters, fit.grid, at) @ fit.places.T for at in self._rank], 2)

    def _judge(self, questions: Questions, fit: OrdinalFit) -> Floats:
        raters = fit.raters.with_newcomers(questions.n_workers)
        beliefs = self._scale(questions).infer(raters, fit.density)[0]
        return (beliefs @ raters.grades_of(fit.grid))[:, self._rank]

    def _scale(self, questions: Questions) -> LatentScale:
        """The problem, with the grades numbered from the lowest up."""
        answers, gold, prior = questions.answers, questions.gold, questions.given_prior
        ranked = Questions(
            replace(answers, value=self._rank[answers.value]),
            np.where(gold == UNKNOWN, UNKNOWN, self._rank[gold]),
            None if prior is None else prior[:, self._rank.argsort()],
            self._dependence.weights(answers),
        )
        return LatentScale(ranked, np.sort(self.scores_))


def _ratings(raters: Raters, grid: Floats, grade: int) -> Floats:
    """Every rater's probability of giving this grade, shape (n_workers, n_points)."""
    workers = np.arange(len(raters.bias))
    return raters.likelihood(workers, np.full_like(workers, grade), grid)
