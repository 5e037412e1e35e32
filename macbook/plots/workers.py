"""A view of a crowd's workers."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from macbook.plots.style import PALETTE, plain_text, styled

_MAX_NAMED = 30
_MAX_NAME_LENGTH = 28
_MARKERS = "os^Dv<>P*X"


@styled()
def plot_workers(workers: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Each worker's estimated accuracy and number of answers, from a ``workers_table()``.

    Up to 30 workers get a named bar each. A larger crowd is a scatter plot of accuracy against
    answers. Workers with no answers are left out, and communities have their own colours.
    """
    workers = workers[workers["answers"] > 0].sort_values("accuracy", ignore_index=True)
    named = len(workers) <= _MAX_NAMED
    if ax is None:
        ax = Figure(figsize=(6.5, 1.3 + 0.22 * len(workers) if named else 4)).subplots()
    groups = workers.groupby("community") if "community" in workers else [(None, workers)]
    for number, (community, members) in enumerate(groups):
        style: dict[str, Any] = {"color": list(PALETTE.values())[number % len(PALETTE)]}
        style["label"] = f"community {plain_text(community)}"
        if named:
            bars = ax.barh(members.index, members["accuracy"], **style)
            ax.bar_label(bars, [f"{n:,}" for n in members["answers"]], padding=3, fontsize="small")
        else:
            marker = _MARKERS[number % len(_MARKERS)]
            ax.scatter(
                members["answers"], members["accuracy"], 16, marker=marker, alpha=0.6, **style
            )
    if named:
        ax.set_yticks(workers.index, [_short(name) for name in workers["worker"]])
        ax.set(xlabel="Estimated accuracy, and answers given", ylabel="Worker", xlim=(0, 1.1))
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.grid(False, axis="y")
        ax.margins(y=0.02)
    else:
        ax.set(
            xlabel="Answers given", ylabel="Estimated accuracy", xscale="log", ylim=(-0.02, 1.02)
        )
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    if "community" in workers and len(workers):
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def _short(name: object) -> str:
    text = " ".join(str(name).split())
    return plain_text(text if len(text) <= _MAX_NAME_LENGTH else text[: _MAX_NAME_LENGTH - 1] + "…")
