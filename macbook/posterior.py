"""What is believed about every question, in one form for every kind of work."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import entr

from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Bools, Floats, Ints
from macbook.metrics import SMALLEST_PROBABILITY, TIE_TOLERANCE

_LEVEL = 0.9


@dataclass(frozen=True, eq=False)
class Posterior:
    """The probability of each class for each question. Fitted models have one as ``beliefs_``.

    Question ``task * n_labels + label`` asks about one label of one task. Single-label work has one
    label, and yes-or-no work has two classes: no and yes.

    Attributes
    ----------
    answers : Answers
        They name the tasks, labels and classes.
    probabilities : array (n_questions, n_classes)
    gold : int array (n_questions,)
        The true class where it is known, and -1 elsewhere.
    """

    answers: Answers
    probabilities: Floats
    gold: Ints

    @classmethod
    def from_array(cls, answers: Answers, array: ArrayLike, gold: Ints | None = None) -> Posterior:
        """The inverse of :attr:`array`."""
        array = np.asarray(array, dtype=float)
        if answers.multilabel and array.shape == (answers.n_tasks, answers.n_labels):
            array = np.stack([1 - array, array], axis=-1)
        rows = array.reshape(answers.n_questions, array.shape[-1])
        return cls(answers, rows, np.full(len(rows), UNKNOWN) if gold is None else gold.ravel())

    @cached_property
    def array(self) -> Floats:
        """The probabilities in the shape of a model's ``posterior_``."""
        shown = self.probabilities[:, 1] if self.answers.yes_no else self.probabilities
        return shown.reshape(self.answers.posterior_shape)

    @property
    def is_known(self) -> Bools:
        """Which questions have gold, shape (n_questions,)."""
        return self.gold != UNKNOWN

    @cached_property
    def chosen(self) -> Ints:
        """Each question's likeliest class, and the first in a tie; shape (n_questions,)."""
        return self._is_best.argmax(axis=1)

    @cached_property
    def confidence(self) -> Floats:
        """The probability of the chosen class, shape (n_questions,)."""
        return self.probabilities.max(axis=1)

    @property
    def entropy(self) -> Floats:
        """In nats, shape (n_questions,)."""
        return entr(self.probabilities).sum(axis=1)

    @property
    def ties(self) -> Bools:
        """Where the best classes are equally likely, shape (n_tasks,) or (n_tasks, n_labels)."""
        return (self._is_best.sum(axis=1) > 1).reshape(self._shape)

    def of_label(self, label: int) -> Floats:
        """The probabilities of one label's questions, shape (n_tasks, n_classes)."""
        return self.probabilities[label :: self.answers.n_labels]

    def frame(self) -> pd.DataFrame:
        """:attr:`array` as a table, with a row for each task."""
        return self.answers.choices_frame(self.array)

    def labels(self) -> pd.Series | pd.DataFrame:
        """The chosen class of each task, or in multi-label work a table of tasks by labels."""
        answers = self.answers
        chosen, tasks = answers.classes[self.chosen], answers.tasks.rename("task")
        if answers.labels is None:
            return pd.Series(chosen, tasks, name="label")
        by_label = chosen.to_numpy().reshape(self._shape)
        return pd.DataFrame(by_label, tasks, answers.labels.rename("label"))

    def table(self, scores: Floats | None = None) -> pd.DataFrame:
        """The table of :meth:`.Aggregator.labels_table`, with a row for each question.

        ``scores`` (n_classes,) says where each class lies, if they form a scale.
        """
        answers, probabilities = self.answers, self.probabilities
        columns: dict[str, Any] = dict(answers.question_names())
        columns["answer" if answers.multilabel else "label"] = answers.classes[self.chosen]
        if answers.yes_no:
            columns["probability"] = probabilities[:, 1]
        else:
            columns["confidence"] = self.confidence
            columns |= {f"p_{name}": probabilities[:, c] for c, name in enumerate(answers.classes)}
        columns["tie"] = self.ties.ravel()
        return pd.DataFrame(columns if scores is None else columns | self._expected(scores))

    @property
    def _shape(self) -> tuple[int, ...]:
        """The shape in which users see one value for each question."""
        answers = self.answers
        return (answers.n_tasks, answers.n_labels) if answers.multilabel else (answers.n_tasks,)

    @property
    def _is_best(self) -> Bools:
        return self.probabilities >= self.confidence[:, None] - TIE_TOLERANCE

    def _expected(self, scores: Floats) -> dict[str, Floats]:
        """The expected grade, and the grades that enclose it with a probability of 90% or more."""
        order, expected = np.argsort(scores), self.probabilities @ scores
        below = self.probabilities[:, order].cumsum(axis=1)[:, :-1]
        low, high = (scores[order][(below < (1 + s * _LEVEL) / 2).sum(axis=1)] for s in (-1, 1))
        return {
            "expected": expected,
            "expected_low": np.minimum(low, expected),
            "expected_high": np.maximum(high, expected),
        }


def short_of_certain(probabilities: Floats) -> Floats:
    """Many answers that agree leave a doubt too small for a float, but only gold is certain."""
    return probabilities.clip(SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY)


def clamp(probabilities: Floats, gold: Ints) -> Floats:
    """``probabilities`` (n_questions, n_classes), changed in place so that gold is certain."""
    known = np.flatnonzero(gold != UNKNOWN)
    probabilities[known] = 0
    probabilities[known, gold[known]] = 1
    return probabilities
