"""Workers' habits, estimated from coarse to fine so that a short record borrows from a long one.

Every estimate here is the same one: ``(hits + strength * prior) / (trials + strength)``, the mean
of a Beta or Dirichlet posterior. Each level's estimate is the next level's prior.

========================  ====================================  ==================================
level                     estimates                             its prior
========================  ====================================  ==================================
``skill``                 a worker's accuracy                   the typical worker's
``class``                 that, given the true class            skill, moved by the class's ease
``crowd_label``           a label's ease, given its truth       that of all labels together
``label``                 that, for one label of several        class, moved by the label's ease
``crowd_mistakes``        which wrong answer the crowd gives    any, equally
``worker_mistakes``       which wrong answer one worker gives   the crowd's
========================  ====================================  ==================================
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from macbook.aggregation.auto_design import Design
from macbook.aggregation.auto_questions import AnswerKinds
from macbook.arrays import Bools, Floats, Ints

NEARLY_CERTAIN = 1 - 1e-9
"""No estimate goes higher, so that odds stay finite even where only one class was ever seen."""

Shrink = Callable[[str, Floats, Floats, Any], Floats]


class Record(NamedTuple):
    """Expected numbers of right answers and of all answers, for each level of accuracy."""

    skill_hits: Floats
    skill_trials: Floats
    class_hits: Floats
    class_trials: Floats
    label_hits: Floats
    label_trials: Floats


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
    strengths : dict
        For each level, how many answers its prior is worth.
    wary : bool
        Whether to hold back the two finest levels, ``label`` and ``worker_mistakes``.
    """

    def __init__(self, kinds: AnswerKinds, checked: Bools, design: Design) -> None:
        self.kinds, self.design = kinds, design
        self.n_labels, self.n_workers, self.n_classes = kinds.shape
        self._usual = dict.fromkeys(("skill", "class", "crowd_label", "label"), design.strength)
        self._usual |= {"crowd_mistakes": self.n_classes, "worker_mistakes": 2 * self.n_classes}
        self.strengths = dict(self._usual)
        self.wary = True
        self._unchecked = np.flatnonzero(~checked)
        self._unchecked_answers = kinds.matrix[self._unchecked].T
        self._n_checked = kinds.size - self._unchecked_answers.sum(axis=1)
        # One more worker, who never answers, stands for a newcomer.
        rows = self.n_workers + 1
        self._by_worker = _adder(kinds.label * rows + kinds.worker, self.n_labels * rows)
        self._by_value = _adder(kinds.value, self.n_classes)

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
        )
        self._trials, self._checked_hits = trials, checked_hits
        self._wrong = np.where(kinds.is_right, 0.0, trials)
        self._crowd_wrong = self._by_value @ self._wrong
        self._estimate_crowd()

    def learn_strengths(self, sharpness: float) -> None:
        """Move each strength towards the one that explains how far its level strays from its prior.

        A level's estimates should spread around their priors by ``reliance / strength``, where
        reliance is the weight that an estimate gives to its own trials. While the truth is in
        doubt, a trial is worth only ``sharpness`` of one.
        """

        def learn(level: str, spread: float, trials: Floats, freedom: int = 1) -> None:
            worth = sharpness * trials
            reliance = freedom * np.sum(worth / (worth + self.strengths[level]))
            # Two imagined estimates at the usual strength steady a crowd of few workers.
            learned = (reliance + 2) / (spread + 2 / self._usual[level])
            self.strengths[level] = max(float(learned), 0.5)

        def shrink_and_learn(level: str, hits: Floats, trials: Floats, prior: Any) -> Floats:
            estimate = self._shrink(level, hits, trials, prior)
            learn(level, np.sum((estimate - prior) ** 2 / (prior * (1 - prior))), trials)
            return estimate

        def learn_mistakes(level: str, squares: Floats, trials: Floats) -> None:
            # Pearson's chi-squared, arranged to need only the mistakes that were made.
            spread = np.sum((squares - trials**2) / (trials + self.strengths[level]) ** 2)
            learn(level, spread, trials, freedom=self.n_classes - 2)

        self._accuracy(self._record, np.s_[:, None], shrink_and_learn)
        if self.n_classes > 2:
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
        others = Record(*skill, *by_class, *by_label)
        accuracy = self._accuracy(others, kinds.label, self._shrink)
        mistake = self._mistakes(worker, kinds.value, self._wrong, own_trials - own_hits)
        return accuracy, np.where(kinds.is_right, accuracy, (1 - accuracy) * mistake)

    def confusion(self) -> Floats:
        """Shape (n_labels, n_workers + 1, true class, answer). The last worker is a newcomer."""
        kinds, n_classes = self.kinds, self.n_classes
        accuracy = self._accuracy(self._record, np.s_[:, None], self._shrink)
        accuracy = np.broadcast_to(accuracy, self._record.label_hits.shape)[..., None]
        wrong = np.zeros((self.n_workers + 1, n_classes, n_classes))
        wrong[kinds.worker, kinds.value] = self._wrong
        everyone = np.arange(self.n_workers + 1)[:, None]
        mistakes = self._mistakes(everyone, np.arange(n_classes), wrong, own=0.0).swapaxes(1, 2)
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
        weight = 1 / (record.skill_trials + self.strengths["skill"])
        hits, trials = record.skill_hits, record.skill_trials
        self._typical = _mean(np.sum(weight * hits), np.sum(weight * trials), usual, 2)
        self._overall = _mean(hits.sum(), trials.sum(), usual, design.strength)
        hits, trials = record.class_hits.sum(axis=0), record.class_trials.sum(axis=0)
        expected = _move(usual_by_class, usual, self._overall)
        self._class_ease = _mean(hits, trials, expected, design.class_strength)
        self._expected_by_label = _move(usual_by_label, usual_by_class, self._class_ease)
        # Each label is pulled as far as the class was. Otherwise that pull would pass for a
        # difference between labels, and false alarms would dwindle to nothing.
        pull = design.class_strength / (trials + design.class_strength)
        hits, trials = record.label_hits.sum(axis=1), record.label_trials.sum(axis=1)
        self._crowd_by_label = (
            hits + pull * (_move(usual_by_label, usual, self._overall) * trials - hits),
            trials,
        )

    def _accuracy(self, record: Record, labels: Any, shrink: Shrink) -> Floats:
        """The probability of a right answer, class last. ``labels`` indexes as in ``record``."""
        design, several_labels = self.design, self.n_labels > 1
        # Most labels are absent, so overall accuracy would mark down a worker for ticking freely,
        # and then expect them to miss labels too. Misses and false alarms are kept apart instead.
        accuracy = self._class_ease
        if design.skill and not several_labels:
            skill = shrink("skill", record.skill_hits, record.skill_trials, self._typical)
            accuracy = _move(skill, self._overall, self._class_ease)
        if design.by_class:
            accuracy = shrink("class", record.class_hits, record.class_trials, accuracy)
        if several_labels:
            label_ease = shrink("crowd_label", *self._crowd_by_label, self._expected_by_label)
            accuracy = _move(accuracy, self._class_ease, label_ease[labels])
            finer = shrink("label", record.label_hits, record.label_trials, accuracy)
            accuracy = accuracy + self._detail * (finer - accuracy)
        return np.broadcast_to(
            accuracy, np.broadcast_shapes(accuracy.shape, record.class_hits.shape)
        )

    def _mistakes(self, worker: Ints, value: Ints, wrong: Floats, own: Any) -> Floats:
        """The probability of ``value`` given a wrong answer, true class on the last axis."""
        if self.n_classes <= 2 or not self.design.mistakes:
            return np.full_like(wrong, 1 / max(self.n_classes - 1, 1))
        crowd = self._crowd_mistakes(value, own)
        finer = self._shrink("worker_mistakes", wrong - own, self._n_wrong()[worker] - own, crowd)
        return crowd + self._detail * (finer - crowd)

    def _crowd_mistakes(self, value: Ints, own: Any) -> Floats:
        made = self._crowd_wrong
        uniform = 1 / (self.n_classes - 1)
        return self._shrink("crowd_mistakes", made[value] - own, made.sum(axis=0) - own, uniform)

    def _n_wrong(self) -> Floats:
        return self._record.class_trials - self._record.class_hits

    def _shrink(self, level: str, hits: Floats, trials: Floats, prior: Any) -> Floats:
        return _mean(hits, trials, prior, self.strengths[level])


def _mean(hits: Any, trials: Any, prior: Any, strength: float) -> Any:
    return np.minimum((hits + strength * prior) / (trials + strength), NEARLY_CERTAIN)


def _move(probability: Floats, start: Any, end: Floats) -> Floats:
    """Multiply the odds of ``probability`` by the factor that takes ``start`` to ``end``."""
    raised = probability * (end * (1 - start) / (start * (1 - end)))
    return np.minimum(raised / (raised + (1 - probability)), NEARLY_CERTAIN)


def _adder(group: Ints, n_groups: int) -> sparse.csr_array:
    """The matrix that sums rows by group."""
    rows = np.arange(len(group))
    return sparse.csr_array((np.ones(len(group)), (group, rows)), shape=(n_groups, len(group)))
