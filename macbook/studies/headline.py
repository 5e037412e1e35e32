"""``python -m macbook.studies.headline`` draws the README's figures from the stored tables."""

import pandas as pd
from matplotlib.figure import Figure

from macbook.io import write_atomically
from macbook.plots import method_style, plot_curves, styled
from macbook.studies.race_results import draw_race, race_curves
from macbook.studies.tables import RESULTS, load_table

_TITLES = {"scene": "Scene", "image": "Image (135 features)"}
_METHODS = ("CMAC", "MAC", "MV+ACT", "MV+RD")


@styled()
def draw_headline() -> Figure:
    """CMAC beside three of the paper's methods at λ = 1, with their own classifier and with its."""
    paper = load_table("paper_comparison").query("alpha == 1")
    curves = pd.concat([load_table("cmac_comparison"), paper], ignore_index=True)
    same = load_table("cmac_same_classifier")
    figure = Figure(figsize=(8.5, 3.2))
    for axes, (name, title) in zip(figure.subplots(1, 2), _TITLES.items(), strict=True):
        plot_curves(curves[curves["dataset"] == name], methods=_METHODS, ax=axes)
        helped = same[same["dataset"] == name].groupby(["method", "queries"])["micro_f1"].mean()
        for method in _METHODS[1:]:
            colour, label = method_style(method)["color"], f"{method}, CMAC's classifier"
            axes.plot(helped[method], ":", color=colour, linewidth=1.4, label=label)
        axes.set_title(title)
        axes.legend().remove()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    return figure


if __name__ == "__main__":
    for name, figure in {"race": draw_race(race_curves()), "headline": draw_headline()}.items():
        with write_atomically(RESULTS / f"{name}.png") as draft:
            figure.savefig(draft, dpi=110)
