"""Intervals for the difference between two methods that were run on the same repeats."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from macbook.errors import InputError


class Interval(NamedTuple):
    """A mean difference and its confidence interval."""

    mean: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        """What the interval says of the claim that the difference is positive."""
        return "holds" if self.low > 0 else "fails" if self.high < 0 else "unclear"


def paired_interval(first: ArrayLike, second: ArrayLike, level: float = 0.95) -> Interval:
    """Student's t interval for the mean of ``first - second``, both of shape (n_repeats,).

    Pairing removes what a repeat's split and crowd do to both methods alike. A single repeat
    says nothing about spread, so its interval is the whole line.
    """
    if np.shape(first) != np.shape(second) or np.ndim(first) != 1 or np.size(first) == 0:
        raise InputError("A paired interval needs one score from each method for each repeat.")
    differences = np.asarray(first, dtype=float) - np.asarray(second, dtype=float)
    mean, n = float(differences.mean()), len(differences)
    if n == 1:
        return Interval(mean, -np.inf, np.inf)
    margin = float(stats.t.ppf((1 + level) / 2, n - 1) * differences.std(ddof=1) / np.sqrt(n))
    return Interval(mean, mean - margin, mean + margin)


def summarize_curves(curves: pd.DataFrame) -> pd.DataFrame:
    """One row for each run in a table from :func:`compare`.

    ``mean_f1`` is the mean micro-F1 over the curve. It leaves out the point before any query,
    which no selector can change. ``final_f1`` and ``answer_accuracy`` are read at its end.
    """
    after_start = curves["micro_f1"].where(curves["queries"] > 0)
    runs = curves.assign(after_start=after_start).sort_values("queries", kind="stable")
    return runs.groupby(["dataset", "method", "repeat"], sort=False, as_index=False).agg(
        mean_f1=("after_start", "mean"),
        final_f1=("micro_f1", "last"),
        answer_accuracy=("answer_accuracy", "last"),
    )
