"""Where the classes lie on a scale, and what follows from beliefs about them."""

from typing import Any

import numpy as np
import pandas as pd

from macbook import alignment
from macbook.answers import Answers
from macbook.arrays import Floats, totals
from macbook.errors import InputError, option
from macbook.io.names import as_numbers, match_choices


def grade_scores(classes: pd.Index, order: Any = None) -> Floats:
    """Each class's number, or else its place in the ``order``, from 1; shape (n_classes,).

    Examples
    --------
    >>> grade_scores(pd.Index(["high", "low", "mid"]), ["low", "mid", "high"])
    array([3., 1., 2.])
    """
    if (numbers := as_numbers(classes)) is not None:
        return numbers
    if order is not None:
        places = match_choices(classes.tolist(), pd.Index(list(order)))
        if (places < 0).any() or len(set(places)) < len(places):
            stranger = classes.tolist()[places.argmin()]
            raise InputError(f"{option('classes')} gives no place of its own to {stranger!r}.")
        return places + 1.0
    # Reading sorts the names, so any other order is the caller's own.
    if len(classes) > 2 and alignment.look_sorted(classes):
        raise InputError(
            f"The grades are not numbers, so list them from lowest to highest with "
            f"{option('classes')}."
        )
    return np.arange(len(classes)) + 1.0


def looks_like_scale(answers: Answers, is_ordered: bool = False) -> bool:
    """Whether workers who differ are clearly nearer to each other than chance would put them.

    The classes must be numbers, unless their order ``is_ordered`` by the user.
    """
    scores = as_numbers(answers.classes)
    if scores is None and is_ordered:
        scores = np.arange(answers.n_classes, dtype=float)
    if scores is None or answers.n_classes < 3:
        return False
    rank = scores.argsort().argsort()[answers.value].astype(float)

    def distance_and_pairs(key: Any) -> tuple[float, float]:
        """The mean squared distance between unequal answers with the same key."""
        n, first, second = (totals(key, rank**power, 0) for power in range(3))
        same = np.unique(key * answers.n_classes + answers.value, return_counts=True)[1]
        unequal = (n @ n - np.square(same, dtype=float).sum()) / 2
        return float((n @ second - first @ first) / max(unequal, 1)), float(unequal)

    near, n_pairs = distance_and_pairs(answers.question)
    by_chance = distance_and_pairs(np.zeros_like(answers.task))[0]
    # Neighbours are 1 apart, so only the distance beyond that can shrink.
    return n_pairs >= 100 and near - 1 < 0.8 * (by_chance - 1)
