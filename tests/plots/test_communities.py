from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from macbook.aggregation import BCC, CommunityBCC
from macbook.crowds.planted import plant_communities
from macbook.errors import InputError
from macbook.plots import plot_communities, plot_confusion, plot_evidence

ANSWERS = plant_communities(2, n_workers=12, n_tasks=100, n_classes=3).answers


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_draws_each_community_and_the_chosen_count():
    model = CommunityBCC(range(1, 4), noise_precision=5).fit(ANSWERS)
    drawn = [ax.images[0].get_array() for ax in plot_communities(model).axes if ax.images]
    assert np.allclose(drawn, model.community_confusion_)
    curve, chosen = plot_evidence(model).lines
    assert np.array_equal(curve.get_ydata(), model.evidence_curve_["log_evidence"])
    assert chosen.get_xydata().tolist() == [[2, model.log_evidence_]]


def test_names_stay_text():
    answers = replace(ANSWERS, classes=pd.Index([r"$\frac$", "$5 to $9", "long " * 50]))
    figure = plot_communities(CommunityBCC(5).fit(answers))
    figure.canvas.draw()
    assert figure.axes[0].get_yticklabels()[1].get_text() == r"\$5 to \$9"


def test_many_classes_drop_the_numbers():
    assert not plot_confusion(np.eye(40)).texts


def test_multilabel_work_names_its_label():
    table = ANSWERS.to_frame().assign(answer=ANSWERS.value % 2, label="$^$")
    model = CommunityBCC(1).fit(table)
    figure = plot_communities(model, "$^$")
    figure.canvas.draw()
    assert figure.get_suptitle() == r"\$^\$"
    with pytest.raises(InputError, match="Name one of the labels"):
        plot_evidence(model)
    with pytest.raises(InputError, match="CommunityBCC"):
        plot_communities(BCC().fit(table))
