"""The labels after an audit, and how good they are."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from macbook.answers import UNKNOWN
from macbook.arrays import Bools, Floats
from macbook.errors import InputError, warn
from macbook.fitted import Fitted
from macbook.posterior import Posterior
from macbook.quality.audit.checks import encode_checks, open_questions
from macbook.quality.audit.corrected import Corrected
from macbook.quality.audit.correction import Correction, Priors
from macbook.quality.audit.fairness import judge_draws
from macbook.quality.audit.sample import Sample
from macbook.quality.intervals import Estimate

FOLDS = 5


class Audit(Corrected):
    """Learns from an expert's checks what the crowd gets wrong, and measures what is left.

    This is Algorithm 13.1. Like a fitted model it has ``posterior_``, so a selector can read it.

    Parameters
    ----------
    model
        A fitted aggregator or learner that has not seen the checks.
    checks
        The rows of :func:`draw_audit`, from one round or several, with ``answer`` filled in as far
        as the expert got. :class:`macbook.campaign.Campaign` reads them from files.
    among
        The tasks that were drawn from, and that are corrected and measured; by default all.

    Attributes
    ----------
    n_checked_, n_blank_ : int
        How many questions were checked, and how many more were drawn.
    measures_ : bool
        Whether any of the checks are still a random sample. They are not if rows were deleted,
        added or widely skipped. They then settle their own labels and no others, and
        :meth:`accuracy` and :meth:`shares` refuse.
    n_unreached_ : int
        For about how many questions the sample does not stand, such as tasks added since the draw.
    share_among_ : float
        The share of all the questions that belong to the tasks ``among``.
    warnings_ : list of str
        What the checks cannot measure, and why. Each is also issued as a warning.

    Examples
    --------
    >>> from macbook.aggregation import AutoAggregator
    >>> from macbook.crowds.planted import plant_communities
    >>> from macbook.quality import Audit, draw_audit
    >>> crowd = plant_communities(2, n_workers=20, n_tasks=500, answers_per_task=3)
    >>> model = AutoAggregator().fit(crowd.answers)
    >>> checks = draw_audit(model, 100)
    >>> checks["answer"] = checks["task"].map(crowd.gold)
    >>> accuracy = Audit(model, checks).accuracy()
    >>> accuracy.low < accuracy.value < accuracy.high
    True
    """

    _priors = Priors()

    def __init__(self, model: Fitted, checks: pd.DataFrame, *, among: Any = None) -> None:
        if isinstance(model, Audit):
            raise InputError("Audit the model itself, with the checks of all rounds in one table.")
        answers, known = model.answers_, model.gold_.ravel().copy()
        beliefs, rows = model.beliefs_.probabilities, encode_checks(checks, answers)
        question, truth = rows["question"].to_numpy(), rows["truth"].to_numpy()
        self._is_among = open_questions(answers, among)
        self._is_open = self._is_among & (known == UNKNOWN)
        self.share_among_ = float(self._is_among.mean())
        is_filled, gold = truth != UNKNOWN, known[question]
        if (clash := is_filled & (gold != UNKNOWN) & (gold != truth)).any():
            task = answers.tasks.tolist()[question[clash][0] // answers.n_labels]
            raise InputError(f"The checks and the gold labels disagree about task {task!r}.")
        is_used = is_filled & self._is_open[question]
        if not is_used.any():
            raise InputError("No check has been filled in for a question that lacks gold.")
        self.n_checked_ = len(np.unique(question[is_used]))
        self.n_blank_ = len(np.unique(question[~is_filled]))
        known[question[is_used]] = truth[is_used]

        fairness = judge_draws(rows, beliefs, self._is_among, self._is_open, answers.n_labels)
        self._checks = rows[is_used & fairness.is_sample]
        # A check outside the sample stands for itself alone, as gold does.
        self._is_open[np.setdiff1d(question[is_used], self._checks["question"])] = False
        self.measures_, self._faults = not self._checks.empty, fairness.faults
        self.n_unreached_ = round(fairness.n_unreached)
        self.warnings_ = list(self._doubts())
        for doubt in self.warnings_:
            warn(doubt)

        self._lessons = np.unique(question[is_used & fairness.is_random])
        self._correction = Correction(beliefs, answers, self._priors.for_checks(len(self._lessons)))
        if len(self._lessons):
            self._correction.fit(self._lessons, known[self._lessons])
            beliefs = beliefs.copy()
            beliefs[self._is_among] = self._correction.predict(np.flatnonzero(self._is_among))
        super().__init__(model, beliefs, known)

    def accuracy(self) -> Estimate:
        """The share of the written labels that are right, with a 95% interval.

        A checked label is the expert's, and counts as right, as does gold. The interval allows for
        the questions that the checks do not reach to be all wrong, or all right.
        """
        sample = self._sample(np.ones(self.answers_.n_questions, dtype=bool))
        is_right = Posterior(self.answers_, self._held_out, sample.truth).chosen == sample.truth
        predicted, everywhere = (
            self._held_out.max(axis=1),
            np.ones(self.answers_.n_questions, dtype=bool),
        )
        return self._share(self.beliefs_.confidence, is_right, predicted, sample, everywhere)

    def shares(self) -> pd.DataFrame:
        """The true ``share`` of each class, or of yes for each label, with ``low`` and ``high``.

        The intervals are 95% ones, each taken by itself.
        """
        answers, rows = self.answers_, []
        label_of = np.arange(self.answers_.n_questions) % answers.n_labels
        for label in range(answers.n_labels):
            is_theirs = label_of == label
            own = self._sample(is_theirs)
            held_out = self._held_out[is_theirs[np.unique(self._checks["question"])]]
            for value in [1] if answers.yes_no else range(answers.n_classes):
                found, chance = own.truth == value, self.beliefs_.probabilities[:, value]
                rows.append(self._share(chance, found, held_out[:, value], own, is_theirs))
        return pd.DataFrame(rows, answers.choice_names(), ["share", "low", "high"])

    def _doubts(self) -> Iterator[str]:
        for fault in self._faults:
            yield f"{fault} Until then those checks settle their own labels, and measure nothing."
        if self.measures_ and self.n_unreached_:
            yield (
                f"The checks say nothing of about {self.n_unreached_:,} of the "
                f"{self._is_among.sum():,} questions, as tasks were added since the draw or rows "
                "were skipped. The intervals allow for the worst there: to narrow them, fill in "
                "every row, and draw another round for any new tasks."
            )

    def _sample(self, part: Bools) -> Sample:
        """The checks that stand for ``part`` of the questions."""
        if not self.measures_:
            raise InputError(" ".join(["These checks measure nothing.", *self._faults]))
        n_reached = np.count_nonzero(self._is_open & part) - self.n_unreached_ * part.mean()
        return Sample(
            self._checks[part[self._checks["question"]]], n_reached, self.answers_.n_labels
        )

    def _share(
        self, chance: Floats, found: Bools, predicted: Floats, sample: Sample, part: Bools
    ) -> Estimate:
        """The share of ``part`` of which something is true, given the ``chance`` that it is.

        For each check, ``found`` says whether it is true, and ``predicted`` is its held-out chance.
        """
        n_unreached = self.n_unreached_ * part.mean()
        part, is_known = part & self._is_among, self.gold_.ravel() != UNKNOWN
        unchecked = chance[part & ~is_known]
        guess = sample.among_unchecked(unchecked.mean() if len(unchecked) else 0, found - predicted)
        if n_unreached:
            # Which questions the checks reach is not known, so the model's mean there is no help.
            reached = max(1 - n_unreached / max(len(unchecked), 1), 0)
            _, low, high = sample.among_unchecked(0.0, found.astype(float))
            low, high = reached * low, reached * high + 1 - reached
            guess = Estimate(np.clip(guess.value, low, high), low, high)
        n_true = chance[part & is_known].sum()
        return Estimate(*(float((n_true + len(unchecked) * each) / part.sum()) for each in guess))

    @cached_property
    def _held_out(self) -> Floats:
        """Beliefs about the sample's checks, each from a correction that had not seen its task."""
        questions, truth = self._lessons, self.gold_.ravel()[self._lessons]
        fold = np.unique(questions // self.answers_.n_labels, return_inverse=True)[1] % FOLDS
        beliefs = np.empty((len(questions), self.answers_.n_classes))
        for own in (fold == number for number in np.unique(fold)):
            self._correction.fit(questions[~own], truth[~own])
            beliefs[own] = self._correction.predict(questions[own])
        return beliefs[np.isin(questions, self._checks["question"])]
