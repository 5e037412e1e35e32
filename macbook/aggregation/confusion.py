"""What the models that give each worker a confusion matrix have in common."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from macbook.aggregation.base import LabelFit
from macbook.aggregation.iteration import IterativeAggregator
from macbook.aggregation.settings import check_size
from macbook.aggregation.tally import Tally
from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.errors import InputError

MAX_CONFUSION_CELLS = 50_000_000


@dataclass(kw_only=True)
class ConfusionFit(LabelFit):
    """A label's fit, with confusion matrices.

    Attributes
    ----------
    confusion : array (n_workers, true class, answer)
    newcomer : array (true class, answer)
        What to expect of a worker who has not been seen.
    """

    confusion: Floats
    newcomer: Floats


class ConfusionAggregator(IterativeAggregator):
    """An aggregator that learns a confusion matrix for each worker by climbing an objective.

    Attributes
    ----------
    confusion_ : array (n_workers, n_classes, n_classes)
        Entry ``[j, c, a]`` is the probability that worker j answers a when the truth is c.
    """

    @property
    def confusion_(self) -> Any:
        """Each worker's confusion matrix."""
        return self._per_label("confusion")

    def confusion(self, task: int, label: int = 0) -> Floats:
        """Every worker's confusion matrix, which this model takes to be the same on all tasks."""
        return self.fits_[label].confusion

    def label_fit(self, label: Any = None) -> Any:
        """All that was learned about the label so named. Single-label work needs no name."""
        check_is_fitted(self)
        labels = self.answers_.labels
        if labels is not None and label not in labels:
            raise InputError(f"Name one of the labels, such as {labels.tolist()[0]!r}.")
        return self.fits_[0 if labels is None else labels.get_loc(label)]

    def worker_confusion(self, worker: Any, label: Any = None) -> pd.DataFrame:
        """The confusion matrix of the worker so named, who need not have been seen.

        In multi-label work, name the ``label`` too.
        """
        fit, seen = self.label_fit(label), self.answers_
        known = worker in seen.workers
        matrix = fit.confusion[seen.workers.get_loc(worker)] if known else fit.newcomer
        return pd.DataFrame(
            matrix, seen.classes.rename("truth"), seen.classes.rename("answer"), copy=True
        )

    def _check(self, answers: Answers) -> None:
        super()._check(answers)
        self._check_size(answers)

    def _check_size(self, answers: Answers) -> None:
        cells = answers.n_labels * answers.n_workers * answers.n_classes**2
        check_size(cells, MAX_CONFUSION_CELLS, f"Confusion matrices for {answers}")

    def _judge(self, tally: Tally, fit: Any) -> Floats:
        newcomers = np.tile(fit.newcomer, (tally.n_workers - len(fit.confusion), 1, 1))
        confusion = np.concatenate([fit.confusion, newcomers])
        return tally.infer_classes(np.log(fit.class_shares), np.log(confusion))[0]

    def _start(self, tally: Tally, previous: Any) -> Floats:
        """The first guess at the true classes: the vote, or what the last fit makes of them."""
        return tally.vote_shares() if previous is None else self._judge(tally, previous)


def normalised(counts: Floats) -> Floats:
    """``counts`` scaled to sum to one over the last axis."""
    return counts / counts.sum(axis=-1, keepdims=True)


def diagonals(confusion: Floats) -> Floats:
    """The probabilities of a right answer: shape (..., n_classes, n_classes) loses an axis."""
    return np.diagonal(confusion, axis1=-2, axis2=-1).copy()
