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


def paired_leads(curves: pd.DataFrame, method: str, metric: str) -> pd.DataFrame:
    """By how much ``method`` leads each other one at the end of its runs, with 95% intervals.

    The result has a row for each other method, and the columns ``mean, low, high``.
    """
    last = curves.groupby(["method", "repeat"], sort=False)[metric].last().unstack("method")
    others = [name for name in curves["method"].unique() if name != method]
    leads = [paired_interval(last[method], last[other]) for other in others]
    return pd.DataFrame(leads, pd.Index(others, name="method"), list(Interval._fields))


def answers_to_match(curves: pd.DataFrame, metric: str = "labels_micro_f1") -> pd.DataFrame:
    """What each method (rows) needs to reach the final score of each method (columns).

    It is read off the curves' means over the repeats, between their points, and is infinite where a
    method never gets there. It counts answers, or cost if the runs had a budget. The ``metric`` is
    one for which more is better.
    """
    spent = "budget" if "budget" in curves else "queries"
    means = curves.groupby(["method", spent], sort=False)[metric].mean()
    own = {name: means[name].sort_index() for name in curves["method"].unique()}
    needed = {
        target: [_first_reached(curve, goal.iloc[-1]) for curve in own.values()]
        for target, goal in own.items()
    }
    return pd.DataFrame(needed, pd.Index(list(own), name="method"))


def _first_reached(curve: pd.Series, goal: float) -> float:
    reached = np.flatnonzero(curve >= goal)
    if not len(reached):
        return np.inf
    crossing = curve.iloc[max(reached[0] - 1, 0) : reached[0] + 1]
    return float(np.interp(goal, crossing, crossing.index))
