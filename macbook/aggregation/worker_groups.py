"""The groups of workers that a user names."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from macbook import alignment
from macbook.arrays import Ints
from macbook.errors import InputError

ALONE = -1
"""The group of a worker who is in none."""


def encode_groups(groups: Any, workers: pd.Index) -> tuple[Ints, pd.Index]:
    """Each worker's group or ``ALONE`` (n_workers,), and the groups' names.

    ``groups`` is None, or a mapping or Series from worker to group.
    """
    if not isinstance(groups, Mapping | pd.Series | None):
        raise InputError("groups must map each worker's name to the name of their group.")
    named, found = pd.Series(groups, dtype=object).dropna(), np.full(len(workers), None)
    if len(named) and len(workers):
        if ((at := alignment.positions(workers, named.index)) < 0).all():
            raise InputError(
                f"None of the workers in groups, such as {named.index[0]!r}, is known."
            )
        found[at[at >= 0]] = named.to_numpy()[at >= 0]
    codes, names = pd.factorize(found)
    return codes, pd.Index(names, name="group")
