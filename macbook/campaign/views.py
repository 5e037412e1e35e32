"""Simpler views of a model, through which one selector serves every kind of batch."""

from typing import Any

import numpy as np

from macbook.aggregation.confusion import with_even_errors
from macbook.answers import Answers
from macbook.arrays import Floats

# What is assumed of a platform's workers before any has answered.
_STRANGER_ACCURACY = 0.75


class WholeTasks:
    """A multi-label model's view of each task as one question, as doubtful as its labels are."""

    def __init__(self, model: Any) -> None:
        answers: Answers = model.answers_
        beliefs = model.beliefs_.probabilities.reshape(*model.gold_.shape, -1)
        # A noisy answer's information is nearly in proportion to the variance, so that is averaged.
        variance = (1 - np.vecdot(beliefs, beliefs)) / 2
        self.model, self.most_doubtful = model, variance.argmax(axis=1)
        typical = beliefs[np.arange(len(beliefs)), self.most_doubtful]
        ratio = variance.mean(axis=1) / np.maximum(variance.max(axis=1), 1e-300)
        # The most doubtful label's beliefs, moved towards certainty by the others' lack of doubt.
        sure = np.arange(answers.n_classes) == typical.argmax(axis=1, keepdims=True)
        self.uses_features = model.uses_features
        self.posterior_ = sure + ratio[:, None] * (typical - sure)

    def confusion(self, task: int, label: int) -> Floats:
        """How each worker would answer the task's most doubtful label."""
        return self.model.confusion(task, int(self.most_doubtful[task]))


class Anybody:
    """A model's view of a crowd of one: whoever a platform picks, as it has picked so far."""

    def __init__(self, model: Any, answers: Answers) -> None:
        self.model, self.posterior_, self.n_classes = model, model.posterior_, answers.n_classes
        self.given = np.bincount(answers.worker, minlength=answers.n_workers)
        self.has_answers = len(answers) > 0
        self.stranger = with_even_errors(np.full((1, self.n_classes), _STRANGER_ACCURACY))
        self.means: dict[int, tuple[Floats, Floats]] = {}
        if hasattr(model, "reach"):
            self.reach, self.overlap = model.reach, model.overlap

    def confusion(self, task: int, label: int) -> Floats:
        """The mean of the workers' matrices, shape (1, true class, answer)."""
        if not self.has_answers:
            return self.stranger
        matrices = self.model.confusion(task, label)
        # Most models give the very same matrices for all of a label's tasks.
        if label not in self.means or self.means[label][0] is not matrices:
            mean = np.einsum("w,wca->ca", self.given, matrices) / self.given.sum()
            self.means[label] = matrices, mean[None]
        return self.means[label][1]
