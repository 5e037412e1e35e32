"""The race's two tables, read as one: the default's leads, what it needs to match, and a figure."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from macbook.experiments import answers_to_match, paired_interval
from macbook.plots import plot_curves, styled
from macbook.studies.registry import results
from macbook.studies.tables import load_table

MILESTONES = (200, 500, 1000, 2000, 3000)


def race_curves(rerun: bool = False) -> pd.DataFrame:
    """Every method's runs. The other libraries' are always the stored ones."""
    return pd.concat([results("race_own", rerun=rerun), load_table("race_rivals")])


def leads(curves: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The default against whichever other method has the best mean, at each milestone.

    By data set and queries, the columns are ``default, rival, theirs, lead, low, high``.
    """
    rows = {}
    marked = curves[curves["queries"].isin(MILESTONES)]
    for key, runs in marked.groupby(["dataset", "queries"], sort=False):
        scores = runs.pivot(index="repeat", columns="method", values=metric)
        ours, rival = scores["default"], scores.drop(columns="default").mean().idxmax()
        rows[key] = ours.mean(), rival, scores[rival].mean(), *paired_interval(ours, scores[rival])
    columns = ["default", "rival", "theirs", "lead", "low", "high"]
    return pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows), columns)


def shares_to_match(curves: pd.DataFrame) -> pd.Series:
    """By data set, the share of the budget with which the default matches every rival's labels."""
    shares = {
        name: answers_to_match(runs).loc["default"].drop("default").max() / runs["queries"].max()
        for name, runs in curves.groupby("dataset", sort=False)
    }
    return pd.Series(shares)


def geometric_mean(shares: pd.Series) -> float:
    """The mean that suits ratios."""
    return float(np.exp(np.log(shares).mean()))


@styled()
def draw_race(curves: pd.DataFrame) -> Figure:
    """A panel for each data set, with the score of the pool's labels against the answers bought."""
    figure = Figure(figsize=(8.5, 5.2))
    *panels, spare = figure.subplots(2, 3).ravel()
    for axes, (_, runs) in zip(panels, curves.groupby("dataset", sort=False), strict=True):
        plot_curves(runs[runs["queries"] > 0], metric="labels_micro_f1", ax=axes).legend().remove()
        is_multilabel = not np.allclose(runs["labels_micro_f1"], runs["labels_accuracy"])
        axes.set_ylabel("micro-F1 of the labels" if is_multilabel else "labels that are right")
    spare.set_axis_off()
    spare.legend(*panels[-1].get_legend_handles_labels(), loc="center", fontsize="medium")
    return figure
