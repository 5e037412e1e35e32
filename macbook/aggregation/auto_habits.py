"""Workers' habits, estimated from coarse to fine so that a short record borrows from a long one.

Every estimate here is the same one: ``(hits + strength * prior) / (trials + strength)``, the mean
of a Beta or Dirichlet posterior. Each level's estimate is the next level's prior.

===================  =====================================  =====================================
level                estimates                              its prior
===================  =====================================  =====================================
``skill``            a worker's accuracy                    the typical worker's
``favourites``       how often a worker gives each answer   as their skill and tasks would have it
``class``            a worker's accuracy on a true class    skill, moved by ease and favourites
``crowd_label``      the crowd's, on a class of one label   the crowd's over all labels
``label``            a worker's, on a class of one label    class, moved by the label's ease
``crowd_mistakes``   which wrong answer the crowd gives     any, equally
``worker_mistakes``  which wrong answer a worker gives      the crowd's, moved by favourites
===================  =====================================  =====================================
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from macbook.aggregation.auto_design import Design
from macbook.aggregation.auto_questions import AnswerKinds
from macbook.aggregation.auto_shrinkage import (
    NEARLY_CERTAIN,
    Strengths,
    move_odds,
    scale_odds,
    shrunk_mean,
)
from macbook.aggregation.confusion import normalised
from macbook.arrays import Bools, Floats, Ints

Shrink = Callable[[str, Floats, Floats, Any], Floats]


class Record(NamedTuple):
    """Expected numbers of right answers and of all answers by level, and the answers ``given``."""

    skill_hits: Floats
    skill_trials: Floats
    class_hits: Floats
    class_trials: Floats
    label_hits: Floats
    label_trials: Floats
    given: Floats


class Habits:
    """The crowd's habits, given beliefs about the truth. Call :meth:`count` first.

    Parameters
    ----------
    kinds
        The answers.
    checked : bool array (n_questions,)
        The questions with gold or a second answer. The rest cannot show who is skilled.

    Attributes
    ----------
    strengths : Strengths
    wary : bool
        Whether to hold back the two finest levels, ``label`` and ``worker_mistakes``, and to limit
        how lopsided a worker may be between two classes.
    """

    def __init__(self, kinds: AnswerKinds, checked: Bools, design: Design) -> None:
        self.kinds, self.design = kinds, design
        self.n_labels, self.n_workers, self.n_classes = kinds.shape
        usual = dict.fromkeys(("skill", "class", "crowd_label", "label"), design.strength)
        per_class = {"favourites": 5, "crowd_mistakes": 1, "worker_mistakes": 2}
        self.strengths = Strengths(usual | {k: n * self.n_classes for k, n in per_class.items()})
        self._shrink = self.strengths.shrink
        self.wary = True
        per_question = kinds.size.sum() / max(np.count_nonzero(kinds.n_answers), 1)
        self._lopsidedness = max(design.lopsidedness, per_question / 3)
        self._unchecked = np.flatnonzero(~checked)
        self._unchecked_answers = kinds.matrix[self._unchecked].T
        self._n_checked = kinds.size - self._unchecked_answers.sum(axis=1)
        # One more worker, who never answers, stands for a newcomer.
        rows = self.n_workers + 1
        self._by_worker = _adder(kinds.label * rows + kinds.worker, self.n_labels * rows)
        self._by_value = _adder(kinds.value, self.n_classes)
        self._given = np.zeros((rows, self.n_classes))
        np.add.at(self._given, (kinds.worker, kinds.value), kinds.size)

    def count(self, posterior: Floats) -> None:
        """Credit each answer to the classes that ``posterior`` (n_questions, n_classes) expects."""
        kinds = self.kinds
        trials = kinds.matrix.T @ posterior
        if_right = np.arange(len(trials)), kinds.value
        hits = trials[if_right]
        checked_hits = hits - (self._unchecked_answers @ posterior[self._unchecked])[if_right]
        shape = (self.n_labels, self.n_workers + 1, -1)
        label_trials = (self._by_worker @ trials).reshape(shape)
        label_hits = np.zeros_like(label_trials)
        label_hits[kinds.label, kinds.worker, kinds.value] = hits
        self._record = Record(
            skill_hits=(self._by_worker @ checked_hits).reshape(shape).sum(axis=0),
            skill_trials=(self._by_worker @ self._n_checked).reshape(shape).sum(axis=0),
            class_hits=label_hits.sum(axis=0),
            class_trials=label_trials.sum(axis=0),
            label_hits=label_hits,
            label_trials=label_trials,
            given=self._given,
        )
        self._trials, self._checked_hits = trials, checked_hits
        self._wrong = np.where(kinds.is_right, 0.0, trials)
        self._crowd_wrong = self._by_value @ self._wrong
        self._estimate_crowd()

    def learn_strengths(self, sharpness: float) -> None:
        """Update every strength. With the truth in doubt, a trial is worth ``sharpness`` of one."""
        strengths = self.strengths

        def shrink_and_learn(level: str, hits: Floats, trials: Floats, prior: Any) -> Floats:
            estimate = self._shrink(level, hits, trials, prior)
            spread = np.sum((estimate - prior) ** 2 / (prior * (1 - prior)))
            strengths.learn(level, spread, np.broadcast_to(sharpness * trials, estimate.shape))
            return estimate

        def learn_mistakes(level: str, squares: Floats, trials: Floats) -> None:
            # Pearson's chi-squared, arranged to need only the mistakes that were made.
            spread = np.sum((squares - trials**2) / (trials + strengths.of[level]) ** 2)
            strengths.learn(level, spread, sharpness * trials, freedom=self.n_classes - 2)

        self._accuracy(self._record, np.s_[:, None], shrink_and_learn)
        if self.n_classes > 2 and self.design.mistakes:
            made = self._crowd_wrong
            squares = (made**2).sum(axis=0) * (self.n_classes - 1)
            learn_mistakes("crowd_mistakes", squares, made.sum(axis=0))
            squares = self._wrong**2 / self._crowd_mistakes(self.kinds.value, own=0.0)
            learn_mistakes("worker_mistakes", self._by_worker @ squares, self._n_wrong())

    def of_kinds(self) -> tuple[Floats, Floats]:
        """The accuracy behind each kind of answer, and the answer's likelihood.

        Both have shape (n_kinds, n_classes), given each true class. One answer of the kind is left
        out of the counts first, so that no answer vouches for itself.
        """
        kinds, record = self.kinds, self._record
        worker, share = kinds.worker, self.design.leave_out / kinds.size[:, None]
        own_trials = share * self._trials
        own_hits = own_trials * kinds.is_right
        skill = (
            record.skill_hits[worker] - share * self._checked_hits[:, None],
            record.skill_trials[worker] - share * self._n_checked[:, None],
        )
        by_class = by_label = (
            record.class_hits[worker] - own_hits,
            record.class_trials[worker] - own_trials,
        )
        if self.n_labels > 1:
            by_label = (
                record.label_hits[kinds.label, worker] - own_hits,
                record.label_trials[kinds.label, worker] - own_trials,
            )
        given = record.given[worker] - self.design.leave_out * kinds.is_right
        others = Record(*skill, *by_class, *by_label, given)
        accuracy, liking, of_wrong = self._accuracy(others, kinds.label, self._shrink)
        lean = liking[kinds.is_right][:, None] / of_wrong
        mistake = self._mistakes(worker, kinds.value, lean, self._wrong, own_trials - own_hits)
        return accuracy, np.where(kinds.is_right, accuracy, (1 - accuracy) * mistake)

    def confusion(self) -> Floats:
        """Shape (n_labels, n_workers + 1, true class, answer). The last worker is a newcomer."""
        kinds, n_classes = self.kinds, self.n_classes
        accuracy, liking, of_wrong = self._accuracy(self._record, np.s_[:, None], self._shrink)
        accuracy = np.broadcast_to(accuracy, self._record.label_hits.shape)[..., None]
        wrong = np.zeros((self.n_workers + 1, n_classes, n_classes))
        wrong[kinds.worker, kinds.value] = self._wrong
        everyone = np.arange(self.n_workers + 1)[:, None]
        lean = liking[:, :, None] / of_wrong[:, None]
        mistakes = self._mistakes(everyone, np.arange(n_classes), lean, wrong, 0.0).swapaxes(1, 2)
        confusion = np.where(np.eye(n_classes, dtype=bool), accuracy, (1 - accuracy) * mistakes)
        return confusion / confusion.sum(axis=-1, keepdims=True)

    @property
    def _detail(self) -> float:
        return self.design.detail if self.wary else 1.0

    def _estimate_crowd(self) -> None:
        """The crowd's accuracy: of a typical worker, of an answer, by class, and by label."""
        record, design = self._record, self.design
        shares = self.kinds.shares
        usual_by_label = np.minimum(design.knows + (1 - design.knows) * shares, NEARLY_CERTAIN)
        usual_by_class = np.sum(shares * usual_by_label, axis=0) / shares.sum(axis=0)
        usual = np.sum(shares * usual_by_label) / self.n_labels
        weight = 1 / (record.skill_trials + self.strengths.of["skill"])
        hits, trials = record.skill_hits, record.skill_trials
        self._typical = shrunk_mean(np.sum(weight * hits), np.sum(weight * trials), usual, 2)
        if self.n_labels > 1:
            # Second answers often go to the ticks alone, so the checked ones are no fair sample.
            hits, trials = record.class_hits, record.class_trials
        self._overall = shrunk_mean(hits.sum(), trials.sum(), usual, design.strength)
        hits, trials = record.class_hits.sum(axis=0), record.class_trials.sum(axis=0)
        expected = move_odds(usual_by_class, usual, self._overall)
        self._class_ease = shrunk_mean(hits, trials, expected, design.class_strength)
        self._expected_by_label = move_odds(usual_by_label, usual_by_class, self._class_ease)
        # Each label is pulled as far as the class was. Otherwise that pull would pass for a
        # difference between labels, and false alarms would dwindle to nothing.
        pull = design.class_strength / (trials + design.class_strength)
        hits, trials = record.label_hits.sum(axis=1), record.label_trials.sum(axis=1)
        self._crowd_by_label = (
            hits + pull * (move_odds(usual_by_label, usual, self._overall) * trials - hits),
            trials,
        )

    def _accuracy(self, record: Record, labels: Any, shrink: Shrink) -> tuple[Floats, ...]:
        """The probability of a right answer, class last, and the two results of ``_liking``.

        ``labels`` indexes an array over labels so that it lines up with ``record``.
        """
        design, several_labels = self.design, self.n_labels > 1
        accuracy, lowest = self._class_ease, None
        liking = of_wrong = np.ones_like(record.given)
        # Most labels are absent, so overall accuracy would mark down a worker for ticking freely,
        # and then expect them to miss labels too. Misses and false alarms are kept apart instead.
        if design.skill and not several_labels:
            skill = shrink("skill", record.skill_hits, record.skill_trials, self._typical)
            accuracy = move_odds(skill, self._overall, self._class_ease)
            if self.wary and self.n_classes == 2:
                lowest = scale_odds(skill, 1 / self._lopsidedness)
        if design.favourites and not several_labels and self.n_classes > 1:
            liking, of_wrong = self._liking(accuracy, record, shrink)
            accuracy = scale_odds(accuracy, liking / of_wrong)
        if design.by_class:
            accuracy = shrink("class", record.class_hits, record.class_trials, accuracy)
        if lowest is not None:
            # Two workers who share a false alarm would otherwise make a good one seem to miss.
            accuracy = np.maximum(accuracy, lowest)
        if several_labels:
            label_ease = shrink("crowd_label", *self._crowd_by_label, self._expected_by_label)
            accuracy = move_odds(accuracy, self._class_ease, label_ease[labels])
            finer = shrink("label", record.label_hits, record.label_trials, accuracy)
            accuracy = accuracy + self._detail * (finer - accuracy)
        shape = np.broadcast_shapes(accuracy.shape, record.class_hits.shape)
        return np.broadcast_to(accuracy, shape), liking, of_wrong

    def _liking(self, accuracy: Floats, record: Record, shrink: Shrink) -> tuple[Floats, Floats]:
        """How much more often than expected each answer is given, and its mean over mistakes.

        The first has the answer on its last axis, and the second the true class.
        """
        classes = np.arange(self.n_classes)
        mistakes = self._crowd_mistakes(classes, own=0.0) * (classes[:, None] != classes)
        met = record.class_trials + 1e-3  # A newcomer is expected to meet all classes alike.
        expected = normalised(met * accuracy + (met * (1 - accuracy)) @ mistakes.T)
        n_given = record.given.sum(axis=1, keepdims=True)
        liking = shrink("favourites", record.given, n_given, expected) / expected
        return liking, liking @ mistakes

    def _mistakes(self, worker: Ints, value: Ints, lean: Floats, wrong: Floats, own: Any) -> Floats:
        """The probability of ``value`` given a wrong answer, true class on the last axis."""
        if self.n_classes <= 2:
            return np.ones_like(wrong)
        crowd = self._crowd_mistakes(value, own) * lean
        if not self.design.mistakes:
            return crowd
        finer = self._shrink("worker_mistakes", wrong - own, self._n_wrong()[worker] - own, crowd)
        return crowd + self._detail * (finer - crowd)

    def _crowd_mistakes(self, value: Ints, own: Any) -> Floats:
        made = self._crowd_wrong
        uniform = 1 / (self.n_classes - 1)
        if not self.design.mistakes:
            return np.full_like(made[value], uniform)
        return self._shrink("crowd_mistakes", made[value] - own, made.sum(axis=0) - own, uniform)

    def _n_wrong(self) -> Floats:
        return self._record.class_trials - self._record.class_hits


def _adder(group: Ints, n_groups: int) -> sparse.csr_array:
    """The matrix that sums rows by group."""
    rows = np.arange(len(group))
    return sparse.csr_array((np.ones(len(group)), (group, rows)), shape=(n_groups, len(group)))
