"""How accurate the labels would be with more answers from the same crowd.

Further answers are simulated from an urn, Equation (12.10): a worker partly follows their own
confusion matrix, and partly repeats what others have said about the same question. So a task that
has misled the crowd goes on misleading it, and the accuracy levels off.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from macbook.aggregation.confusion import normalised
from macbook.alignment import in_order
from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Floats, Ints, categorical_draws
from macbook.errors import InputError
from macbook.fitted import Fitted
from macbook.posterior import Posterior
from macbook.quality.audit.checks import open_questions
from macbook.quality.audit.model import Audit
from macbook.quality.counts import confusion_counts
from macbook.quality.unaudited import error_range
from macbook.quality.urn import answer_correlation

MOST_ANSWERS = 25
"""No forecast goes past this many answers per question."""

FEWEST_COMPARED = 10
"""Without an audit, a forecast needs this many questions with two answers or more."""

_DRAWS = 4000
_MOST_WORKERS = 500
_CORRELATION_DOUBT = 0.05


def forecast_accuracy(
    model: Fitted, *, effort: Any = None, among: Any = None, random_state: int | None = 0
) -> pd.DataFrame:
    """The accuracy to expect once every question has 1, 2, 3, ... answers.

    Parameters
    ----------
    model
        A fitted aggregator or learner or, for a forecast that can be trusted, an :class:`Audit`.
    effort : Series by worker, or array (n_workers,), optional
        How much of the further work each worker does, in any unit; 0 for none. By default, as much
        as they have done so far. Nobody answers a question twice.
    among
        The tasks to forecast for; by default all.

    Returns
    -------
    DataFrame
        ``per_question``, the ``answers`` that it takes to get there, and the ``accuracy`` then,
        with a range from ``low`` to ``high``. The first row is the present. The last is at 25
        answers per question, or where the workers run out.
    """
    answers, rng = model.answers_, np.random.default_rng(random_state)
    given = np.bincount(answers.question, minlength=model.gold_.size)
    is_audited = isinstance(model, Audit) and model.measures_
    if np.count_nonzero(given > 1) < FEWEST_COMPARED and not is_audited:
        raise InputError(
            f"A forecast needs an audit, or at least {FEWEST_COMPARED} questions with two answers "
            "or more."
        )
    activity = np.bincount(answers.worker, minlength=answers.n_workers)
    effort = activity if effort is None else in_order(effort, answers.workers, "effort", "worker")
    effort = np.asarray(effort, dtype=float)
    if effort.shape != activity.shape or not (np.isfinite(effort) & (effort >= 0)).all():
        raise InputError("The effort needs one number, zero or more, for each worker.")

    beliefs = model.beliefs_.probabilities
    is_among = open_questions(answers, among)
    # The share of wrong labels now: at best guess, at worst and at best.
    if isinstance(model, Audit) and model.measures_:
        error = 1 - np.array(model.accuracy())
    else:
        error = np.array(error_range(model, among=among))[[0, 2, 1]]
    is_open = is_among & (model.gold_.ravel() == UNKNOWN)
    rows = [(0, 0, *error)]
    if is_open.any() and effort.any():
        # A question counts by its doubt, so that the few which hold the errors are well sampled.
        doubt = np.where(is_open, 1 - beliefs.max(axis=1) + 1e-12, 0)
        drawn = rng.choice(len(doubt), _DRAWS, p=doubt / doubt.sum())
        left = _errors_left(answers, beliefs, drawn, effort, rng) / doubt[drawn]
        is_free = effort[answers.worker] > 0
        room = np.count_nonzero(effort) - np.bincount(answers.question, is_free, len(given))
        for per_question, shares in enumerate(np.minimum(left.mean(axis=2), 1), start=1):
            more = int(np.clip(per_question - given, 0, room)[is_open].sum())
            if more > rows[-1][1]:
                rows.append((per_question, more, *(error * shares)))
    table = pd.DataFrame(rows, columns=["per_question", "answers", "accuracy", "low", "high"])
    table.loc[0, "per_question"] = given[is_open].min() if is_open.any() else 0
    # More answers never hurt on average, so a dip is the simulation's noise.
    accuracy = (1 - table[["accuracy", "low", "high"]]).cummax()
    table["accuracy"], table.attrs["audited"] = accuracy["accuracy"], is_audited
    return table.assign(low=accuracy.min(axis=1), high=accuracy.max(axis=1))


def as_micro_f1(forecast: pd.DataFrame, beliefs: Posterior) -> pd.DataFrame:
    """A forecast of yes-or-no work, with the ``micro_f1`` in place of the ``accuracy``.

    The micro-F1 is 1 - wrong / (labels that apply + labels that are ticked). The ticks differ in
    number from the labels that apply only through errors, so that gap closes as the errors do.
    """
    applying, ticked = beliefs.probabilities[:, 1].mean(), beliefs.chosen.mean()
    error = 1 - forecast[["accuracy", "low", "high"]]
    gap = (ticked - applying) * (error / max(error["accuracy"].iloc[0], 1e-12)).clip(upper=1)
    scores = (1 - error / np.maximum(2 * applying + gap, 1e-12)).clip(lower=0)
    return forecast.assign(**scores).rename(columns={"accuracy": "micro_f1"})


def _errors_left(
    answers: Answers, beliefs: Floats, drawn: Ints, effort: Floats, rng: np.random.Generator
) -> Floats:
    """Each drawn question's chance of error, shape (answers per question, scenario, n_drawn)."""
    task, label = np.divmod(drawn, answers.n_labels)
    left, correlation = (
        np.empty((MOST_ANSWERS, 3, len(drawn))),
        answer_correlation(answers, beliefs),
    )
    scenarios = np.clip(correlation + _CORRELATION_DOUBT * np.array([0, 1, -1]), 0, 0.95)
    for at, own in enumerate(answers.by_label()):
        if (theirs := label == at).any():
            own_beliefs, tasks = beliefs[at :: answers.n_labels], task[theirs]
            confusion = normalised(confusion_counts(own, own_beliefs))
            votes, queue = own.counts()[tasks, 0], _queues(own, tasks, effort, rng)
            luck = rng.random((2, *queue.shape))
            for column, each in enumerate(scenarios):
                urn = _draw_answers(own_beliefs[tasks], votes, confusion, queue, each, luck)
                left[:, column, theirs] = list(urn)
    return left


def _queues(answers: Answers, tasks: Ints, effort: Floats, rng: np.random.Generator) -> Ints:
    """Who would answer each task next, in order, shape (25, n_tasks); -1 once nobody is left."""
    free = np.flatnonzero(effort)
    panel = rng.choice(free, min(len(free), _MOST_WORKERS), False, effort[free] / effort.sum())
    # A panel that was itself drawn by effort must not be weighed by it again.
    waits = rng.exponential(size=(len(tasks), len(panel)))
    waits /= effort[panel] if len(panel) == len(free) else 1
    pairs = tasks[:, None] * answers.n_workers + panel
    waits[np.isin(pairs, answers.task * answers.n_workers + answers.worker)] = np.inf
    order = waits.argsort(axis=1)[:, :MOST_ANSWERS]
    queue = np.where(np.isfinite(np.take_along_axis(waits, order, 1)), panel[order], -1)
    return np.pad(queue.T, [(0, MOST_ANSWERS - order.shape[1]), (0, 0)], constant_values=-1)


def _draw_answers(
    beliefs: Floats, votes: Ints, confusion: Floats, queue: Ints, correlation: float, luck: Floats
) -> Iterator[Floats]:
    """Each question's chance of error once it has 1, 2, ... answers, or all that it can get."""
    beliefs, votes, given = beliefs.copy(), votes.copy(), votes.sum(axis=1)
    for turn in range(MOST_ANSWERS):
        due = np.flatnonzero(given <= turn)
        due = due[queue[turn - given[due], due] >= 0]
        worker, belief = queue[turn - given[due], due], beliefs[due]
        # Drawing a class first needs one row of the worker's matrix, where averaging over the
        # classes would need all of it. The answer has the same distribution either way.
        own = confusion[worker, categorical_draws(belief, luck[0, turn, due])]
        chances = normalised((1 - correlation) * own + correlation * votes[due])
        said = categorical_draws(chances, luck[1, turn, due])
        repeated = correlation * votes[due, said, None]
        beliefs[due] = normalised(
            belief * ((1 - correlation) * confusion[worker, :, said] + repeated)
        )
        votes[due, said] += 1
        yield 1 - beliefs.max(axis=1)
