"""A Pólya urn for a question's answers, Equation (12.10), and the soft labels that it gives."""

import numpy as np
import pandas as pd

from macbook.aggregation.confusion import normalised
from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.fitted import Fitted
from macbook.posterior import Posterior
from macbook.quality.counts import confusion_counts, crowd_counts

CORRELATIONS = np.linspace(0.0, 0.9, 37)
USUAL_CORRELATION = 0.1
"""Serves where no question has two answers. It is typical of the public crowds."""


def soft_labels(model: Fitted) -> pd.DataFrame:
    """The probability of each answer, if one more person like those so far were asked.

    The table is shaped like :meth:`.Aggregator.predict_proba`'s, which gives the probability of
    the *true* class. That goes to 1 as answers accumulate, whereas a soft label settles at the
    share of people who would give the answer.

    Examples
    --------
    >>> from macbook.aggregation import AutoAggregator
    >>> from macbook.crowds.planted import plant_communities
    >>> from macbook.quality import soft_labels
    >>> crowd = plant_communities([[[0.8, 0.2], [0.2, 0.8]]], 40, 300, answers_per_task=15)
    >>> model = AutoAggregator().fit(crowd.answers)
    >>> tables = model.predict_proba(), soft_labels(model)
    >>> [round(float(table.max(axis=1).median()), 1) for table in tables]
    [1.0, 0.8]
    """
    answers = model.answers_
    beliefs = model.beliefs_.probabilities
    soft, fits, usual = np.empty_like(beliefs), np.zeros(len(CORRELATIONS)), []
    for at, own in enumerate(answers.by_label()):
        own_beliefs = model.beliefs_.of_label(at)
        # Whoever comes next is unknown, so the whole crowd stands in as one worker.
        anybody = own.with_rows(
            task=own.task, worker=0 * own.worker, label=own.label, value=own.value
        )
        counts = crowd_counts(own, own_beliefs)
        fits += urn_fits(anybody, own_beliefs, counts[None])
        usual.append(own_beliefs @ normalised(counts))
    correlation, votes = best_correlation(fits), answers.counts()
    for at, own_usual in enumerate(usual):
        soft[at :: answers.n_labels] = (1 - correlation) * own_usual + correlation * votes[:, at]
    return Posterior(answers, normalised(soft), model.beliefs_.gold).frame()


def answer_correlation(answers: Answers, beliefs: Floats) -> float:
    """The urn's likeliest correlation, given beliefs (n_questions, n_classes)."""
    fits = np.zeros(len(CORRELATIONS))
    for at, own in enumerate(answers.by_label()):
        own_beliefs = beliefs[at :: answers.n_labels]
        fits += urn_fits(own, own_beliefs, confusion_counts(own, own_beliefs))
    return best_correlation(fits)


def best_correlation(fits: Floats) -> float:
    """The best of ``CORRELATIONS``, given the log probability of the answers at each."""
    return float(CORRELATIONS[fits.argmax()]) if np.ptp(fits) > 1e-6 else USUAL_CORRELATION


def urn_fits(answers: Answers, beliefs: Floats, counts: Floats) -> Floats:
    """The expected log probability of one label's answers, at each of the correlations."""
    rows = pd.DataFrame({"task": answers.task, "value": answers.value})
    before, alike = rows.groupby("task").cumcount(), rows.groupby(["task", "value"]).cumcount()
    later = np.flatnonzero(before)
    later = later[:: 1 + len(later) * answers.n_classes // 500_000]
    worker, belief = answers.worker[later], beliefs[answers.task[later]]
    # Leave each answer out of its worker's counts, or they would explain the agreement away.
    own = (counts[worker, :, answers.value[later]] - belief) / (counts.sum(axis=2)[worker] - belief)
    before, alike = before.to_numpy()[later, None], alike.to_numpy()[later, None]
    urns = (((1 - r) * own + r * alike) / (1 - r + r * before) for r in CORRELATIONS)
    return np.array([np.vdot(belief, np.log(urn)) for urn in urns])
