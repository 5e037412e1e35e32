"""Drawing the questions for an expert, with known chances."""

from typing import Any

import numpy as np
import pandas as pd

from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Bools, Floats, Ints
from macbook.errors import InputError, option
from macbook.fitted import Fitted
from macbook.quality.audit.checks import encode_checks, open_questions
from macbook.quality.audit.record import write_records

EVEN_SHARE = 0.25
"""The share of the checks that is spread evenly, since a crowd can be sure and wrong."""

MAX_QUESTIONS = 100_000


def draw_audit(
    model: Fitted,
    n: int,
    *,
    earlier: pd.DataFrame | None = None,
    whole_tasks: bool = False,
    among: Any = None,
    random_state: int | np.random.Generator | None = 0,
) -> pd.DataFrame:
    """Draw ``n`` questions for an expert to check, favouring the doubtful ones.

    Parameters
    ----------
    model
        A fitted aggregator or learner, or an :class:`Audit`. Its gold questions are never drawn.
    earlier
        The rows of earlier rounds, filled in or not. None of them is drawn again.
    whole_tasks
        In multi-label work, draw all the labels of ``n // n_labels`` tasks.
    among
        The tasks to draw from; by default all. Pass the same to :class:`Audit`.

    Returns
    -------
    DataFrame
        ``task``, in multi-label work ``label``, the ``chance`` that the row was drawn, after the
        first round its ``round``, a record of the ``draw``, and an empty ``answer``. It shows
        nothing that the crowd said. The order is random, so an expert who stops halfway has still
        checked a fair sample.
    """
    answers, rng = model.answers_, np.random.default_rng(random_state)
    check_count(n, whole_tasks, answers)
    is_among = open_questions(answers, among)
    is_open = is_among & (model.gold_.ravel() == UNKNOWN)
    rounds = None if earlier is None else encode_checks(earlier, answers)
    if rounds is not None:
        is_open[rounds["question"]] = False
    if not is_open.any():
        raise InputError("Nothing is left to check: every question has gold, or was drawn before.")

    size = answers.n_labels if whole_tasks else 1
    units, spread = question_spread(model.beliefs_.probabilities, is_open, size)
    chances = drawing_chances(spread, min(n // size, len(units)))
    drawn = rng.permutation(systematic_sample(chances, rng))
    question = (units[drawn, None] * size + np.arange(size)).ravel()
    chance, kept = np.repeat(chances[drawn], size), is_open[question]

    table = answers.question_names(question[kept]).assign(chance=chance[kept])
    if rounds is not None and len(rounds):
        table["round"] = rounds["round"].max() + 1
    records = write_records(question[kept], int(is_open.sum()), int(is_among.sum()), answers)
    return table.assign(draw=records, answer=None)


def question_spread(beliefs: Floats, is_open: Bools, size: int) -> tuple[Ints, Floats]:
    """The runs of ``size`` questions that can be drawn, and the spread of each one's errors."""
    error = np.clip(1 - beliefs.max(axis=1), 0, 1)
    variance = np.where(is_open, error * (1 - error), 0).reshape(-1, size).sum(axis=1)
    units = np.flatnonzero(is_open.reshape(-1, size).any(axis=1))
    return units, np.sqrt(variance[units])


def check_count(n: int, whole_tasks: bool, answers: Answers) -> None:
    """Refuse a number of questions that cannot be drawn or asked."""
    if not isinstance(n, int | np.integer) or not 1 <= n <= MAX_QUESTIONS:
        raise InputError(f"A batch holds 1 to {MAX_QUESTIONS:,} questions, not {n}.")
    if whole_tasks and not answers.multilabel:
        raise InputError(f"{option('whole_tasks', True)} is for multi-label work.")
    if whole_tasks and n < answers.n_labels:
        raise InputError(
            f"A whole task is {answers.n_labels} questions: ask for that many or more."
        )


def drawing_chances(spread: Floats, n: int) -> Floats:
    """Equation (13.9): chances that add up to ``n``, mostly in proportion to ``spread``.

    Examples
    --------
    >>> drawing_chances(np.array([0.0, 0.1, 0.1, 0.4]), n=1)
    array([0.0625, 0.1875, 0.1875, 0.5625])
    """
    relative = spread / spread.mean() if spread.any() else np.ones(len(spread))
    weight = EVEN_SHARE + (1 - EVEN_SHARE) * relative
    certain: Bools = np.zeros(len(weight), dtype=bool)
    # A chance cannot pass 1, so what a certain draw does not need goes to the others.
    while not certain.all():
        chances = np.where(certain, 1.0, weight * (n - certain.sum()) / weight[~certain].sum())
        if chances.max() <= 1:
            return chances
        certain = chances >= 1
    return np.ones(len(weight))


def systematic_sample(chances: Floats, rng: np.random.Generator) -> Ints:
    """Positions drawn with exactly these ``chances``, as many as the chances add up to.

    The chances are laid end to end in a random order, and a comb with teeth 1 apart is dropped on
    them. No stretch is longer than 1, so none is hit twice.
    """
    order = rng.permutation(len(chances))
    ends = np.cumsum(chances[order])
    teeth = rng.random() + np.arange(round(ends[-1]))
    return order[np.searchsorted(ends[:-1], teeth, side="right")]
