"""The default aggregator: pooled habits, and less trust in answers that err together."""

from typing import Any, Self

import numpy as np

from macbook.aggregation.auto_dependence import dependence, discount
from macbook.aggregation.auto_design import Design
from macbook.aggregation.auto_habits import Habits
from macbook.aggregation.auto_questions import Questions
from macbook.aggregation.confusion import ConfusionAggregator, ConfusionFit, diagonals, normalised
from macbook.aggregation.tally import Tally
from macbook.answers import Answers
from macbook.arrays import Floats, Ints
from macbook.errors import InputError
from macbook.io import read_answers

# The model stays wary unless the answers lean towards independence and the truth is fairly clear.
LITTLE_DEPENDENCE = 0.02
CLEAR_TRUTH = 0.75


class AutoAggregator(ConfusionAggregator):
    """The aggregator to use when in doubt. It has nothing to tune and draws no random numbers.

    Each worker has a confusion matrix, shrunk towards one accuracy and the crowd's usual mistakes
    by as much as the answers warrant. In multi-label work a worker's misses and false alarms are
    pooled over the labels. If workers tend to be wrong on the same tasks, as real ones do, further
    answers to a task count for less: that changes the probabilities and not the likeliest class.
    Chapter 9 derives the model.

    Parameters
    ----------
    max_iter, tol
        Iteration stops once the posterior of the average question moves by less than ``tol``.

    Attributes
    ----------
    dependence_ : float
        How far the model believes, from 0 to 1, that workers tend to be wrong on the same tasks.
    wary_ : bool
        Whether it held back the finest habits and kept the class shares near the vote's. It does so
        unless the answers look independent and leave the truth fairly clear.
    strengths_ : dict
        For each level of the workers' habits, how many answers its prior turned out to be worth.
    n_iter_ : int
        How many iterations the last fit took. They climb no objective, so ``bounds_`` is empty.

    Examples
    --------
    >>> import pandas as pd
    >>> said = {"ann": "xxxxyyyy", "bob": "xxxxyyyy", "cat": "xxxxyyyy", "eve": "yyyyxxxx"}
    >>> rows = [(task, who, said[who][task]) for who in said for task in range(8)]
    >>> model = AutoAggregator().fit(pd.DataFrame(rows, columns=["task", "worker", "label"]))
    >>> "".join(model.predict())
    'xxxxyyyy'
    >>> model.workers_table().set_index("worker")["accuracy"].idxmin()
    'eve'
    """

    _design = Design()
    strengths_: dict[str, float]
    wary_: bool

    def __init__(self, *, max_iter: int = 1000, tol: float = 1e-4) -> None:
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, answers: Any, gold: Any = None, prior: Any = None) -> Self:
        """Learn from ``answers``, forgetting any seen before.

        Parameters
        ----------
        answers, gold
            As for any :class:`Aggregator`.
        prior : DataFrame like :meth:`predict_proba`'s, or array like ``posterior_``, optional
            What is believed of each task before its answers are heard, say from its features. It
            takes the place of the class shares, except for tasks that ``partial_fit`` adds.
        """
        answers = read_answers(answers)
        self._prior = None
        if prior is not None:
            self._prior = np.array(answers.by_task_and_choice(prior, "the prior"), dtype=float)
        self._prior_is_new = True
        return super().fit(answers, gold)

    def _fit_labels(self, answers: Answers, gold: Ints, previous: list[Any]) -> list[Any]:
        design = self._design
        questions = Questions(answers, gold, self._task_prior(answers), design)
        habits = Habits(questions.kinds, questions.checked, design)
        if None in previous:
            posterior = questions.first_guess
        else:
            habits.strengths.of, habits.wary = dict(self.strengths_), self.wary_
            tallies = (Tally(answers, gold, label) for label in range(answers.n_labels))
            judge = super()._judge
            posterior = np.concatenate(list(map(judge, tallies, previous)))

        self.n_iter_ = 0
        for attempt in range(3):
            posterior, converged = self._iterate(questions, habits, posterior)
            found = dependence(questions.kinds, habits.of_kinds()[0], posterior)
            self.dependence_ = found if design.test_independence else 1.0
            clear = questions.sharpness(posterior) > CLEAR_TRUTH
            wary = self.dependence_ > LITTLE_DEPENDENCE or not clear
            # A model that has had to become wary again stays so.
            wary |= habits.wary and attempt > 0
            if wary == habits.wary or self.n_iter_ == self.max_iter:
                break
            habits.wary = wary
        self.strengths_, self.wary_ = habits.strengths.of, habits.wary

        shape = (answers.n_labels, answers.n_tasks, answers.n_classes)
        prior = np.broadcast_to(questions.prior(), shape).reshape(posterior.shape)
        by_label = self._hedge(posterior, prior, questions.kinds.n_answers).reshape(shape)
        return [
            ConfusionFit(
                posterior=beliefs,
                class_shares=shares,
                recall=diagonals(confusion[:-1]),
                confusion=confusion[:-1],
                newcomer=confusion[-1],
                converged=converged,
            )
            for beliefs, shares, confusion in zip(
                by_label, questions.class_shares, habits.confusion(), strict=True
            )
        ]

    def _iterate(
        self, questions: Questions, habits: Habits, posterior: Floats
    ) -> tuple[Floats, bool]:
        """Estimate the habits from the truth and the truth from the habits, until they agree."""
        while self.n_iter_ < self.max_iter:
            self.n_iter_ += 1
            questions.count(posterior, habits.wary)
            habits.count(questions.steadied(posterior))
            if self._design.learn_strengths:
                habits.learn_strengths(questions.sharpness(posterior))
            last, posterior = posterior, questions.infer(habits.of_kinds()[1])
            if questions.distance(last, posterior) < self.tol:
                return posterior, True
        return posterior, False

    def _hedge(self, posterior: Floats, prior: Floats, n_answers: Floats) -> Floats:
        """Average the posteriors for independent and for dependent answers, by belief in each."""
        if_dependent = discount(posterior, prior, n_answers, self._design.correlation)
        return posterior + self.dependence_ * (if_dependent - posterior)

    def _judge(self, tally: Tally, fit: Any) -> Floats:
        posterior = super()._judge(tally, fit)
        prior = np.broadcast_to(fit.class_shares, posterior.shape)
        return self._hedge(posterior, prior, tally.matrix.sum(axis=1))

    def _task_prior(self, answers: Answers) -> Floats | None:
        """Shape (n_labels, n_tasks, n_classes), with NaN where the class shares are to serve."""
        if self._prior is None:
            return None
        shape = (answers.n_tasks, answers.n_labels if answers.multilabel else answers.n_classes)
        prior, is_new, self._prior_is_new = self._prior, self._prior_is_new, False
        if is_new and (prior.shape != shape or not ((prior >= 0) & (prior <= 1)).all()):
            raise InputError(f"The prior must hold probabilities, in an array of shape {shape}.")
        growth = [(0, size - given) for size, given in zip(shape, prior.shape, strict=True)]
        prior = np.pad(prior, growth, constant_values=np.nan)
        prior = np.stack([1 - prior.T, prior.T], axis=-1) if answers.multilabel else prior[None]
        return normalised(np.maximum(prior, 1e-12))
