"""How well merged labels match gold ones.

The scores of single-label work take ``probabilities`` of shape (n_tasks, n_classes) and ``truth``
of shape (n_tasks,), holding class codes. Tasks whose truth is ``UNKNOWN`` are left out.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from macbook.alignment import columns_in_order, in_order
from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Bools, Floats, Ints
from macbook.errors import InputError

SMALLEST_PROBABILITY = 1e-12
"""NLPD counts no probability as lower than this, so that one sure mistake stays finite."""

TIE_TOLERANCE = 1e-9
"""Probabilities this close are tied: the order of a sum must not pick the winner."""


def accuracy(probabilities: ArrayLike, truth: ArrayLike) -> float:
    """The share of tasks whose most probable class is the true one. Tied classes share the credit.

    Examples
    --------
    >>> accuracy([[0.9, 0.1], [0.5, 0.5]], [0, 1])
    0.75
    """
    return float(_credit(*_known(probabilities, truth)).mean())


def average_recall(probabilities: ArrayLike, truth: ArrayLike) -> float:
    """The accuracy within each true class, averaged so that rare classes count as much as any."""
    probabilities, truth = _known(probabilities, truth)
    sizes = np.bincount(truth)
    credit = np.bincount(truth, _credit(probabilities, truth))
    return float(np.mean(credit[sizes > 0] / sizes[sizes > 0]))


def nlpd(probabilities: ArrayLike, truth: ArrayLike) -> float:
    """Negative log predictive density: the mean of -ln p(true class). Lower is better."""
    probabilities, truth = _known(probabilities, truth)
    of_truth = probabilities[np.arange(len(truth)), truth]
    return float(np.mean(-np.log(np.maximum(of_truth, SMALLEST_PROBABILITY))))


def micro_f1(probabilities: ArrayLike, truth: ArrayLike) -> float:
    """F1 over all (task, label) pairs, a label being present if its probability is above a half.

    Both arrays have shape (n_tasks, n_labels). With no label present or predicted, the score is 1.
    """
    both, truth = _known(*_as_two_classes(probabilities, truth))
    predicted = both[:, 1] > both[:, 0] + TIE_TOLERANCE
    return f1_scores(truth, predicted)["micro_f1"] if predicted.any() or truth.any() else 1.0


def f1_scores(truth: Ints | Bools, predicted: Ints | Bools) -> dict[str, float]:
    """``micro_f1`` and ``macro_f1`` of 0/1 arrays (n, n_labels). A label never seen scores 0."""
    hits = np.logical_and(truth, predicted).sum(axis=0)
    ticks = np.sum(truth, axis=0) + np.sum(predicted, axis=0)
    return {
        "micro_f1": float(2 * hits.sum() / max(1, ticks.sum())),
        "macro_f1": float(np.mean(2 * hits / np.maximum(1, ticks))),
    }


def label_scores(truth: Ints, chosen: Ints, names: Answers) -> dict[str, float]:
    """``accuracy, micro_f1, macro_f1, hamming_loss`` of class codes, both (n_tasks, n_labels).

    The accuracy is the share of tasks whose labels are all right, and the Hamming loss the share of
    questions that are wrong. In single-label work the micro-F1 equals the accuracy. Questions whose
    truth is ``UNKNOWN`` are left out, and if all are, the scores are NaN.
    """
    is_known = truth != UNKNOWN
    if not is_known.any():
        return dict.fromkeys(("accuracy", "micro_f1", "macro_f1", "hamming_loss"), np.nan)
    is_wrong = is_known & (chosen != truth)
    positive = 1 if names.multilabel else np.arange(names.n_classes)
    return {
        "accuracy": float(1 - is_wrong.any(axis=1).sum() / is_known.any(axis=1).sum()),
        **f1_scores(truth == positive, (chosen == positive) & is_known),
        "hamming_loss": float(is_wrong.sum() / is_known.sum()),
    }


def score_posterior(posterior: ArrayLike, answers: Answers, gold: Any) -> dict[str, float]:
    """Every score that suits these answers, on the tasks that have gold.

    Parameters
    ----------
    posterior
        A model's ``posterior_``, with a row for each of ``answers.tasks``, or a DataFrame by task.
    answers
        Names the tasks and the classes or labels.
    gold
        True labels, as in :meth:`macbook.Answers.encode_gold`.

    Returns
    -------
    dict
        ``accuracy`` and ``nlpd``, with ``average_recall`` for single-label work, or with
        ``micro_f1`` for multi-label work, where each (task, label) pair counts as a question.
    """
    truth = answers.encode_gold(gold)
    if isinstance(posterior, pd.DataFrame):
        posterior = answers.by_task_and_choice(posterior, "the posterior")
    if answers.yes_no:
        questions = _as_two_classes(posterior, truth)
        particular = {"micro_f1": micro_f1(posterior, truth)}
    else:
        table = np.asarray(posterior, dtype=float)
        questions = table.reshape(-1, answers.n_classes) if answers.graded else table, truth.ravel()
        particular = {"average_recall": average_recall(*questions)}
    return {"accuracy": accuracy(*questions), "nlpd": nlpd(*questions), **particular}


def _as_two_classes(probabilities: ArrayLike, truth: ArrayLike) -> tuple[Floats, Ints]:
    """Multi-label arrays as one no-or-yes question for each (task, label) pair."""
    probabilities = _matched(probabilities, truth)
    if np.shape(probabilities) != np.shape(truth):
        raise InputError("Scoring needs one probability for each task and label of the truth.")
    yes = np.asarray(probabilities, dtype=float).ravel()
    return np.column_stack([1 - yes, yes]), np.ravel(truth)


def _matched(probabilities: Any, truth: Any) -> Any:
    """Where both name their tasks and labels, the probabilities in the order of the truth."""
    if isinstance(truth, pd.Series | pd.DataFrame):
        probabilities = in_order(probabilities, truth.index, "the probabilities")
    if isinstance(truth, pd.DataFrame):
        probabilities = columns_in_order(probabilities, truth.columns, "the probabilities", "label")
    return probabilities


def _known(probabilities: ArrayLike, truth: ArrayLike) -> tuple[Floats, Ints]:
    table, codes = np.asarray(_matched(probabilities, truth), dtype=float), np.asarray(truth)
    if table.ndim != 2 or codes.shape != table.shape[:1]:
        raise InputError("Scoring needs a row of probabilities and one true class for each task.")
    if not np.isin(codes, np.arange(UNKNOWN, table.shape[1])).all():
        raise InputError(f"Each true class must be a code in 0 to {table.shape[1] - 1}.")
    known = codes != UNKNOWN
    if not known.any():
        raise InputError("No task has a gold label to score against.")
    return table[known], codes[known].astype(np.intp)


def _credit(probabilities: Floats, truth: Ints) -> Floats:
    """Each task's chance of being right if ties are broken at random."""
    best = probabilities >= probabilities.max(axis=1, keepdims=True) - TIE_TOLERANCE
    return best[np.arange(len(truth)), truth] / best.sum(axis=1)
