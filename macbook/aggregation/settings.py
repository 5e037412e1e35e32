"""Checks on the aggregators' settings, each failing with one sentence."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from macbook.alignment import locate
from macbook.arrays import Floats
from macbook.errors import InputError


def check_count(name: str, value: Any) -> None:
    """Require a whole number, 1 or more."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise InputError(f"{name} must be a whole number, 1 or more, not {value!r}.")


def check_between(name: str, value: Any, low: float, high: float = np.inf) -> None:
    """Require a number strictly between ``low`` and ``high``."""
    if not isinstance(value, Real) or not low < float(value) < high:
        wanted = f"above {low:g}" if high == np.inf else f"between {low:g} and {high:g}"
        raise InputError(f"{name} must be a number {wanted}, not {value!r}.")


def check_size(cells: int, limit: int, what: str) -> None:
    """Refuse a problem that would not fit in memory."""
    if cells > limit:
        raise InputError(
            f"{what} would take {cells:,} numbers, over the limit of {limit:,}: check that the "
            "label column holds classes, not free text or ids."
        )


def spread(name: str, value: Any, shape: tuple[int, ...], each: str) -> Floats:
    """One value for all, or one for ``each``, as a finite array of ``shape``."""
    try:
        values = np.broadcast_to(np.asarray(value, dtype=float), shape)
    except (TypeError, ValueError):
        raise InputError(f"{name} needs one value for all, or one for each {each}.") from None
    if not np.isfinite(values).all():
        raise InputError(f"{name} needs a finite value for each {each}.")
    return values


def positive(name: str, value: Any, names: pd.Index, each: str) -> Floats:
    """A positive number for each of ``names``, given as one number, a sequence or a mapping."""
    if isinstance(value, Mapping | pd.Series):
        given = pd.Series(value)
        value = given.iloc[locate(given.index, names, name, each)]
    values = spread(name, value, (len(names),), each)
    if (values <= 0).any():
        raise InputError(f"{name} must be above 0.")
    return values


def seed(random_state: Any) -> int:
    """A whole number drawn from anything that scikit-learn or NumPy takes as a source of chance."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    try:
        return int(check_random_state(random_state).randint(2**31))
    except ValueError:
        raise InputError(f"random_state must be in 0 to 2**32 - 1, not {random_state!r}.") from None
