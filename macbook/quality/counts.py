"""How workers answer each true class, counted against any beliefs about the truth."""

import numpy as np

from macbook.aggregation import Questions
from macbook.aggregation.confusion import check_confusion_size, normalised
from macbook.answers import Answers
from macbook.arrays import Floats

_CROWD_ANSWERS = 10


def confusion_counts(answers: Answers, beliefs: Floats) -> Floats:
    """Expected counts (n_workers, true class, answer), given one label's answers and beliefs.

    Each row is topped up with ten answers of the whole crowd's, so that no worker looks flawless.
    """
    check_confusion_size(answers)
    counts = Questions(answers).confusion_counts(beliefs)
    return counts + _CROWD_ANSWERS * normalised(crowd_counts(answers, beliefs))


def crowd_counts(answers: Answers, beliefs: Floats) -> Floats:
    """The whole crowd's expected counts (true class, answer), with two imagined for each class."""
    votes, n_classes = answers.counts()[:, 0], answers.n_classes
    return beliefs.T @ votes + 1 / n_classes + np.eye(n_classes)
