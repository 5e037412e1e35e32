"""cleanlab's ActiveLab (Goh and Mueller, 2023), run as its tutorial runs it.

A classifier is cross-validated in five folds on the consensus labels, CROWDLAB revises the
consensus with its held-out probabilities, and the questions of lowest score get one more answer.
ActiveLab does not choose workers, so they are drawn at random.
"""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Self

import numpy as np
from cleanlab import multiannotator

from macbook.answers import Answers
from macbook.arrays import Floats, Ints
from macbook.experiments import Method
from macbook.experiments.methods import ROUND
from macbook.experiments.tuned import Predictor, TunedModel, logistic
from macbook.selection import StagedSelector

from .ranking import answer_matrix, by_utility

FOLDS = 5


@contextmanager
def _quietly() -> Iterator[None]:
    """cleanlab prints notes on small samples, whatever ``verbose`` says."""
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        yield


class CrowdLab(TunedModel):
    """CROWDLAB's consensus for the answered tasks, and the classifier's guess for the others."""

    def fit(self, *data: object) -> Self:
        self._held_out: dict[int, tuple[Ints, Floats, Floats]] = {}
        return super().fit(*data)

    def fit_label(self, label: int, answers: Answers, gold: Ints) -> tuple[Floats, Predictor]:
        tasks, n_classes = np.unique(answers.task), answers.n_classes
        rows, matrix = (
            self.rows_[tasks],
            answer_matrix(answers)[tasks][:, np.unique(answers.worker)],
        )
        if len(tasks) < FOLDS:
            predictor = logistic(rows[:0], tasks[:0], n_classes, self.strength_)
            return predictor(self.rows_), predictor
        held_out, fold = np.empty((len(tasks), n_classes)), np.arange(len(tasks)) % FOLDS
        # Tied votes go to the class that the last round's classifier prefers.
        last = self._held_out.get(label) and self.predicted_[tasks, label]
        with _quietly():
            consensus = multiannotator.get_majority_vote_label(matrix, last, verbose=False)
            for is_out in (fold == each for each in range(FOLDS)):
                predictor = logistic(rows[~is_out], consensus[~is_out], n_classes, self.strength_)
                held_out[is_out] = predictor(rows[is_out])
            if len(answers) > len(tasks):
                consensus = multiannotator.get_label_quality_multiannotator(
                    matrix,
                    held_out,
                    calibrate_probs=True,
                    return_detailed_quality=False,
                    return_annotator_stats=False,
                    verbose=False,
                )["label_quality"]["consensus_label"].to_numpy(dtype=np.intp)
        self._held_out[label] = tasks, matrix, held_out
        predictor = logistic(rows, consensus, n_classes, self.strength_)
        posterior = predictor(self.rows_)
        posterior[tasks] = np.eye(n_classes)[consensus]
        return posterior, predictor

    def utility(self, label: int) -> Floats:
        """Minus the ActiveLab score of each task."""
        scores = np.zeros(len(self.rows_))
        if label in self._held_out:
            tasks, matrix, held_out = self._held_out[label]
            others = np.setdiff1d(np.arange(len(scores)), tasks)
            unanswered = self.predicted_[others, label] if len(others) else None
            with _quietly():
                scores[tasks], scores[others] = multiannotator.get_active_learning_scores(
                    matrix, held_out, unanswered
                )
        return -scores


_SELECTOR = StagedSelector(by_utility)
ACTIVELAB = Method("ActiveLab", CrowdLab(), _SELECTOR, batch_size=ROUND, scaled=False)
UNTUNED = Method("ActiveLab, untuned", CrowdLab(False), _SELECTOR, batch_size=ROUND, scaled=False)
"""The same without the search, whose time should not count against ActiveLab."""
