"""Learning curves with their uncertainty."""

from collections.abc import Iterable

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from macbook.errors import InputError
from macbook.plots.style import PALETTE, method_style, plain_text, styled

_AXIS_LABELS = {
    "micro_f1": "micro-F1 on the test set",
    "macro_f1": "macro-F1 on the test set",
    "accuracy": "accuracy on the test set",
    "labels_micro_f1": "micro-F1 of the pool's labels",
    "labels_accuracy": "accuracy of the pool's labels",
    "answer_accuracy": "share of answers that are right",
    "nlpd": "NLPD",
}


@styled()
def plot_curves(
    curves: pd.DataFrame,
    *,
    metric: str = "micro_f1",
    methods: Iterable[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each method's mean over the repeats, in a band of one standard error either side.

    Parameters
    ----------
    curves
        A table with ``method``, ``queries`` and the ``metric``, for one data set and setting. If it
        has a ``budget``, the curves are drawn against that.
    methods
        Which methods to draw, in the legend's order. By default, all.
    """
    spent = "budget" if "budget" in curves else "queries"
    if curves.duplicated([key for key in ("method", "repeat", spent) if key in curves]).any():
        raise InputError("The curves mix several data sets or settings; pick one to draw.")
    for method in curves["method"].unique() if methods is None else methods:
        own = curves[curves["method"] == method]
        if own.empty:
            raise InputError(f"The curves have no method {method!r}.")
        ax = sns.lineplot(
            own,
            x=spent,
            y=metric,
            errorbar="se",
            err_kws={"alpha": 0.15, "linewidth": 0},
            label=plain_text(method),
            markevery=max(1, own[spent].nunique() // 8),
            markeredgewidth=0,
            ax=ax,
            **method_style(method),
        )
    if ax is None:
        raise InputError("There are no curves to draw.")
    ax.set_xlabel("cost" if spent == "budget" else "answers bought")
    ax.set_ylabel(_AXIS_LABELS.get(metric, metric.replace("_", " ")))
    if "dataset" in curves:
        ax.set_title(plain_text(curves["dataset"].iloc[0]))
    ax.grid(axis="y")
    return ax


@styled()
def plot_references(references: pd.DataFrame, *, ax: Axes) -> Axes:
    """Level lines for the table of :func:`macbook.experiments.compare_references`."""
    means = references.groupby("reference", sort=False)["micro_f1"].mean()
    guess, every_answer = means.index
    titles = (guess, f"{plain_text(references['method'].iloc[0])}, {every_answer}")
    for title, mean, line in zip(titles, means, (":", "--"), strict=True):
        ax.axhline(mean, color=PALETTE["grey"], linestyle=line, label=title)
    return ax
