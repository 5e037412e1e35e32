import io

import matplotlib
import pytest
from matplotlib.figure import Figure

from macbook.plots import method_style, plain_text, styled

LEARNERS = ["MAC", "MCR+RD", "MV+ACT", "MV+RD", "SCR+ACT", "SCR+RD", "SMV+ACT", "SMV+RD", "CMAC"]
AGGREGATORS = ["Majority vote", "Vote shares", "Dawid–Skene", "BCC", "Community BCC", "auto"]


@pytest.mark.parametrize("names", [LEARNERS, AGGREGATORS])
def test_methods_differ_in_colour_and_also_without_it(names):
    styles = [method_style(name) for name in names]
    assert len({style["color"] for style in styles}) == len(names)
    assert len({(style["linestyle"], style["marker"]) for style in styles}) == len(names)


def test_another_name_has_a_fixed_style_unlike_any_of_the_books():
    style = method_style("x")
    assert (style["color"], style["marker"]) == ("#E69F00", "*")
    assert style["linestyle"] not in [method_style(name)["linestyle"] for name in LEARNERS]


@pytest.mark.parametrize("name", [r"$\nonsense{$", "$5 or $10", "_private", r"\$a^$"])
def test_a_users_name_is_drawn_and_reaches_the_legend(name):
    figure = Figure()
    axes = figure.subplots()
    axes.plot([0, 1], label=plain_text(name))
    axes.legend()
    drawing = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(drawing, format="svg")
    assert f"{name}</text>" in drawing.getvalue()


def test_the_style_ends_with_its_block():
    with styled():
        assert not matplotlib.rcParams["axes.spines.top"]
    assert matplotlib.rcParams["axes.spines.top"]
