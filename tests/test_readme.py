"""The README's example runs, and its figures are those of the stored tables."""

import re
from pathlib import Path

import pandas as pd

from macbook.experiments import summarize_curves
from macbook.studies import load_table

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")


def test_the_python_example_runs(capsys):
    (code,) = re.findall("```python\n(.*?)```", README, re.DOTALL)
    exec(code, {})
    assert "confidence" in capsys.readouterr().out


def test_the_learning_curves_figures_are_current():
    paper = load_table("paper_comparison").query("method == 'MAC'")
    for curves in (*(part for _, part in paper.groupby("alpha")), load_table("cmac_comparison")):
        means = summarize_curves(curves).groupby("dataset")[["mean_f1", "final_f1"]].mean()
        cells = ["{:.2f} / {:.2f}".format(*means.loc[name]) for name in ("scene", "image")]
        assert f"| {' | '.join(cells)} |" in README


def test_the_real_crowds_figures_are_current():
    table = load_table("real_aggregators").query("labels == 1")
    means = pd.pivot_table(table, ["accuracy", "nlpd"], "method")
    for method in ("Vote shares", "Community BCC", "auto"):
        assert "| {:.3f} | {:.2f} |".format(*means.loc[method]) in README
