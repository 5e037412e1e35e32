"""Lining up what a user holds with the answers: by name, and by position only if there is none."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from macbook.arrays import Floats, Ints
from macbook.errors import InputError, warn


def positions(names: pd.Index, wanted: pd.Index) -> Ints:
    """Where each of ``wanted`` stands among the distinct ``names``, or -1.

    Files give text, so ``"7"`` meets 7 and 7.0. It does not meet ``"007"``.

    Examples
    --------
    >>> positions(pd.Index(["7", "007", "8"]), pd.Index([8, 7, 9]))
    array([ 2,  0, -1])
    """
    found = names.get_indexer(wanted)
    if (lost := found < 0).any():
        by_text = {as_text(name): position for position, name in enumerate(names.tolist())}
        found[lost] = [by_text.get(as_text(name), -1) for name in wanted[lost].tolist()]
    return found


def locate(names: pd.Index, wanted: pd.Index, subject: str, kind: str) -> Ints:
    """:func:`positions`, refusing a ``subject`` that lacks a wanted name or has a name twice."""
    if names.equals(wanted):
        return np.arange(len(names))
    if names.has_duplicates:
        twice = names[names.duplicated()].tolist()[0]
        raise InputError(f"In {subject}, {kind} {twice!r} is listed twice.")
    found = positions(names, wanted)
    if missing := wanted[found < 0].tolist():
        first = _some(names.tolist())
        raise InputError(
            f"There is no {kind} {_some(missing)} in {subject}, whose {kind} names are {first}."
        )
    return found


def indexed_by_task(table: Any) -> Any:
    """A DataFrame's column ``task``, if it has one, as its index. Anything else passes through."""
    return table.set_index("task") if isinstance(table, pd.DataFrame) and "task" in table else table


def row_names(table: Any, wanted: pd.Index) -> pd.Index | None:
    """The index of a DataFrame or Series, or None if its rows can only be taken in order.

    pandas numbers rows that were never named. If those numbers are not the names wanted, and
    there is a row for each name, the table says no more than an array.
    """
    if not isinstance(table, pd.DataFrame | pd.Series):
        return None
    index = table.index
    is_unnamed = index.name is None and index.equals(pd.RangeIndex(len(wanted)))
    return None if is_unnamed and (positions(index, wanted) < 0).any() else index


def in_order(table: Any, rows: pd.Index, subject: str, kind: str = "task") -> Any:
    """The rows of a DataFrame or Series that ``rows`` names. An array passes through."""
    names = row_names(table, rows)
    return table if names is None else table.iloc[locate(names, rows, subject, kind)]


def columns_in_order(table: Any, columns: pd.Index, subject: str, kind: str) -> Any:
    """A DataFrame's columns in the order of ``columns``. A wrong count is left to the caller."""
    if not isinstance(table, pd.DataFrame):
        return table
    names = row_names(table.columns.to_series(), columns)
    if names is None:
        return table
    found = locate(names, columns, subject, kind)
    return table.iloc[:, found] if len(found) == len(names) else table


def are_positions(names: pd.Index) -> bool:
    """Whether the names are 0, 1, 2, ... in that order, as numbers or as text."""
    return all(as_text(name) == str(position) for position, name in enumerate(names))


def look_sorted(names: pd.Index) -> bool:
    """Whether the names are in an order that reading gives: as they sort, or by their digits."""
    if names.is_monotonic_increasing:
        return True
    return pd.Index(pd.to_numeric(names.to_numpy(), errors="coerce")).is_monotonic_increasing


def warn_of_order(subject: str, axis: str, names: pd.Index, kind: str) -> None:
    """Say in which order the unnamed rows or columns (``axis``) of ``subject`` were taken."""
    if len(names) > 1 and not are_positions(names):
        warn(
            f"The {axis} of {subject} have no names, so they were taken as the {kind}s "
            f"{_some(names.tolist())}, in that order; name them in a DataFrame, or state their "
            f"order with answers.reindex({kind}s=...)."
        )


def check_features(
    features: ArrayLike, *, n_rows: int | None = None, n_columns: int | None = None
) -> Floats:
    """``features`` as a dense, finite float matrix, of the given size where one is given."""
    if isinstance(features, sparse.sparray | sparse.spmatrix):
        features = features.toarray()
    try:
        matrix = np.asarray(features, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The features must all be numbers, with any ids in the index ({error})."
        ) from None
    if matrix.ndim != 2 or matrix.size == 0:
        raise InputError(f"The features must be a table of rows and columns, not {matrix.shape}.")
    if n_rows is not None and len(matrix) != n_rows:
        raise InputError(
            f"There are {len(matrix)} rows of features for {n_rows} tasks; to match them by name, "
            "give a DataFrame indexed by task."
        )
    if n_columns is not None and matrix.shape[1] != n_columns:
        raise InputError(f"The model was fitted to {n_columns} features, not {matrix.shape[1]}.")
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0].tolist()
        place = [row, column]
        if isinstance(features, pd.DataFrame):
            place = [features.index.tolist()[row], features.columns.tolist()[column]]
        raise InputError(f"The feature at {place} is {matrix[row, column]}.")
    return matrix


def as_text(name: Any) -> str:
    """A name as a file would spell it."""
    # pandas turns whole numbers into floats when a blank stands among them.
    return str(int(name) if isinstance(name, float) and name.is_integer() else name)


def _some(names: list[Any], shown: int = 3) -> str:
    rest = f" and {len(names) - shown:,} more" * (len(names) > shown)
    return ", ".join(map(repr, names[:shown])) + rest
