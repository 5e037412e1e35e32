"""The two parts that a :class:`Learner` joins, and the form in which they talk.

They exchange *logits* shaped like ``posterior_``: (n_tasks, n_columns), with a column for each
label in multi-label work, and for each class otherwise. The *evidence* is the logits of the
answers' likelihood, so Bayes' rule is a sum: posterior = prior + evidence, Equation (9.2).
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from scipy.special import expit, logit, logsumexp, softmax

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

    def answered(self, evidence: Floats) -> Bools:
        """The questions that have any evidence, shape (n_tasks, n_labels)."""
        return np.any(evidence, axis=1)[:, None] if self.exclusive else evidence != 0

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
            return (logsumexp(prior + evidence, axis=-1) - logsumexp(prior, axis=-1))[..., None]
        return np.logaddexp(0, prior + evidence) - np.logaddexp(0, prior)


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


class WorkerModel(Protocol):
    """Turns answers into evidence. ``gold`` holds class codes, shape (n_tasks, n_labels)."""

    def start(self, features: Floats, answers: Answers, gold: Ints) -> Floats:
        """Forget all, and give the evidence of ``answers`` as it seems without a label prior."""

    def revise(self, answers: Answers, gold: Ints, prior: Floats) -> Floats:
        """Judge the workers against the ``prior`` logits, and give the evidence anew."""

    def hear(self, answers: Answers, new: Answers) -> Floats:
        """The evidence, as cheaply as can be, now that ``answers`` end with ``new``."""

    def evidence_of(self, answers: Answers) -> Floats:
        """The evidence of some of the answers by themselves, with the workers as they are."""

    def shares(self) -> Floats:
        """How common each class or label seems, shape (n_columns,)."""

    def confusion(self, task: int, label: int) -> Floats:
        """How each worker would answer this question, shape (n_workers, true class, answer)."""

    def workers_table(self) -> pd.DataFrame:
        """``worker, answers, accuracy``, and whatever else the model knows of each."""


def confusion_evidence(answers: Answers, model: WorkerModel) -> Floats:
    """The evidence of ``answers`` by Equation (9.1), from the model's confusion matrices."""
    logs = np.zeros((answers.n_tasks, answers.n_labels, answers.n_classes))
    by_question = pd.Series(answers.worker).groupby([answers.task, answers.label])
    for (task, label), rows in by_question.indices.items():
        chances = model.confusion(task, label)[answers.worker[rows], :, answers.value[rows]]
        logs[task, label] = np.log(chances.clip(expit(-CERTAIN))).sum(axis=0)
    if answers.multilabel:
        return logs[..., 1] - logs[..., 0]
    return logs[:, 0] - logs[:, 0].max(axis=1, keepdims=True)
