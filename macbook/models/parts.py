"""The label prior of a :class:`Learner`, and the logits in which it meets the worker model.

*Logits* are shaped like ``posterior_``: (n_tasks, n_columns), with a column for each label in
multi-label work, and for each class otherwise. The *evidence* is the logits of the answers'
likelihood, so Bayes' rule is a sum: posterior = prior + evidence, Equation (9.2).
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax

from macbook.aggregation.worker_model import WorkerModel
from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Bools, Floats, Ints

CERTAIN = 30.0
"""The logit that stands for certainty."""

_SHARE_STEPS = 30


@dataclass(frozen=True)
class Link:
    """Between logits and probabilities: a softmax if the columns exclude each other."""

    exclusive: bool

    def probability(self, logits: Floats) -> Floats:
        """Of each class, or of yes for each label."""
        return softmax(logits, axis=-1) if self.exclusive else expit(logits)

    def logits(self, probability: Floats) -> Floats:
        """The inverse of :meth:`probability`."""
        inside = np.clip(probability, expit(-CERTAIN), expit(CERTAIN))
        return np.log(inside) if self.exclusive else logit(inside)

    def of_questions(self, logs: Floats, n_labels: int) -> Floats:
        """The logits of log probabilities that have the shape (n_questions, n_classes)."""
        return logs if self.exclusive else (logs[:, 1] - logs[:, 0]).reshape(-1, n_labels)

    def by_question(self, logits: Floats) -> Floats:
        """The probabilities in the shape (n_questions, n_classes)."""
        if self.exclusive:
            return self.probability(logits)
        return expit(np.column_stack([-logits.ravel(), logits.ravel()]))

    def answered(self, evidence: Floats) -> Bools:
        """The questions that have any evidence, shape (n_tasks, n_labels)."""
        return np.any(evidence, axis=1)[:, None] if self.exclusive else evidence != 0

    def strength(self, evidence: Floats) -> Floats:
        """The largest log odds between two classes of each question, shape (n_tasks, n_labels)."""
        return np.ptp(evidence, axis=1, keepdims=True) if self.exclusive else np.abs(evidence)

    def with_gold(self, evidence: Floats, gold: Ints) -> Floats:
        """The evidence, kept finite, and certain where ``gold`` (n_tasks, n_labels) is known."""
        applies = gold == (np.arange(evidence.shape[1]) if self.exclusive else 1)
        certain = np.where(applies, CERTAIN, -CERTAIN)
        return np.where(gold == UNKNOWN, evidence.clip(-CERTAIN, CERTAIN), certain)

    def shares(self, evidence: Floats) -> Floats:
        """The prior, the same for all tasks, that best explains the evidence; found by EM."""
        answered = self.answered(evidence)
        evidence, answered = evidence[answered.any(axis=1)], answered[answered.any(axis=1)]
        shares = even = self.probability(np.zeros(evidence.shape[1]))
        for _ in range(_SHARE_STEPS):
            counts = (answered * self.probability(self.logits(shares) + evidence)).sum(axis=0)
            shares = (counts + even) / (answered.sum(axis=0) + 1)
        return shares

    def log_likelihood(self, prior: Floats, evidence: Floats) -> Floats:
        """How well ``prior`` predicts each question's answers, up to a constant; (n, n_labels)."""
        if self.exclusive:
            return _log_total(prior + evidence) - _log_total(prior)
        return np.logaddexp(0, prior + evidence) - np.logaddexp(0, prior)


def _log_total(logs: Floats) -> Floats:
    """SciPy's ``logsumexp`` over the last axis, which is several times slower on few classes."""
    top = logs.max(axis=-1, keepdims=True)
    return top + np.log(np.exp(logs - top) @ np.ones((logs.shape[-1], 1)))


class LabelPrior(Protocol):
    """Says what a task's labels are likely to be, from its features."""

    most_weight: float
    """The largest factor by which its logits may be multiplied where a question has answers."""

    def start(self, features: Floats, n_columns: int, link: Link) -> None:
        """Take note of the features (n_tasks, n_features), and forget all else."""

    def learn(self, evidence: Floats, max_sweeps: int, tol: float) -> int:
        """Learn from all the evidence, and count the sweeps, if it makes any."""

    def absorb(self, evidence: Floats, task: Ints, column: Ints) -> None:
        """Take in new evidence at a few places, if that can be done cheaply."""

    def logits(self) -> Floats:
        """Each question's prior, in which its own answers have no say."""

    def unaided(self) -> Floats:
        """The same, with no say for the answers on the task's other labels either."""

    def predict_logits(self, features: Floats) -> Floats:
        """The prior of new instances."""


def plain_log_likelihood(answers: Answers, model: WorkerModel) -> Floats:
    """Equation (9.1), from the model's confusion matrices; shape (n_questions, true class)."""
    logs = np.zeros((answers.n_questions, answers.n_classes))
    for question, rows in pd.Series(answers.worker).groupby(answers.question).indices.items():
        confusion = model.confusion(*divmod(question, answers.n_labels))
        chances = confusion[answers.worker[rows], :, answers.value[rows]]
        logs[question] = np.log(chances.clip(expit(-CERTAIN))).sum(axis=0)
    return logs - logs.max(axis=1, keepdims=True)


def share_logits(model: WorkerModel, link: Link) -> Floats:
    """The logits of the model's class shares, shape (n_columns,)."""
    logs = np.log(model.shares().clip(expit(-CERTAIN)))
    return link.of_questions(logs, len(logs))[0]
