"""A benchmark's scores, against those of the smoothed vote."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from macbook.experiments.benchmark import BASELINE, summarize_benchmark
from macbook.plots.style import PALETTE, method_style, plain_text, styled

_PANELS = {"accuracy": ("gain", "accuracy gained"), "nlpd": ("nlpd_gain", "NLPD saved")}


@styled()
def plot_benchmark(scores: pd.DataFrame, baseline: str = BASELINE) -> Figure:
    """Each method's lead over the ``baseline``, in a table from :func:`.benchmark`.

    A small dot is one crowd, and a marker is the mean over families, with its 95% interval. Further
    right is better. Each group of crowds has a row of panels.
    """
    summary = summarize_benchmark(scores, baseline)
    methods = [m for m in summary["method"].unique() if m != baseline] or [baseline]
    groups = summary["group"].unique()
    figure = Figure(figsize=(7.2, 0.3 + len(groups) * (0.75 + 0.27 * len(methods))))
    panels = figure.subplots(len(groups), 2, sharey=True, squeeze=False)
    for row, group in zip(panels, groups, strict=True):
        means = summary[summary["group"] == group].set_index("method")
        for axes, (score, (gain, title)) in zip(row, _PANELS.items(), strict=True):
            table = scores[scores["group"] == group].pivot(index="dataset", columns="method")[score]
            leads = table.sub(table[baseline], axis=0) * (-1 if score == "nlpd" else 1)
            axes.axvline(0, color=PALETTE["grey"], linewidth=1)
            for place, method in enumerate(methods):
                if method not in means.index:
                    continue
                mean, low, high = means.loc[method, [gain, f"{gain}_low", f"{gain}_high"]]
                style = method_style(method)
                axes.plot(leads[method], [place + 0.22] * len(leads), ".", color="0.65", ms=3.5)
                if np.isfinite(low):
                    axes.plot([low, high], [place] * 2, color=style["color"])
                axes.plot(mean, place, color=style["color"], marker=style["marker"], ms=6)
            axes.set_xlabel(f"{plain_text(group)}: {title}")
            axes.grid(axis="x")
    panels[0, 0].set_yticks(range(len(methods)), map(plain_text, methods))
    panels[0, 0].set_ylim(len(methods) - 0.4, -0.6)
    return figure
