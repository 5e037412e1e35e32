"""What the stored tables show of the default aggregator, and the code that chooses from them."""

import itertools

import numpy as np
import pandas as pd

from macbook.crowds.planted import plant_communities
from macbook.datasets import SINGLE_LABEL_CROWDS
from macbook.studies import load_table
from macbook.studies.auto import SETTINGS, leave_one_set_out
from macbook.studies.quoted import quoted_scores
from macbook.studies.real_crowds import thin


def real(score):
    return load_table("real_aggregators").pivot(index="dataset", columns="method", values=score)


def test_auto_is_accurate_and_calibrated_and_keeps_up_with_the_vote():
    accuracy, nlpd = (real(score).loc[list(SINGLE_LABEL_CROWDS)] for score in ("accuracy", "nlpd"))
    assert accuracy["auto"].mean() >= 0.875
    assert nlpd["auto"].mean() <= 0.47
    assert (accuracy["auto"] >= accuracy["Majority vote"] - 0.01).all()


def test_one_model_matches_the_best_simple_rule_on_both_multi_label_crowds():
    f1 = real("micro_f1").loc[["sonyc", "affect"]]
    assert (f1["auto"] >= f1[["Any vote", "Majority vote", "Dawid-Skene"]].max(axis=1)).all()


def test_community_bcc_beats_the_authors_program_on_average():
    theirs, crowds = quoted_scores().loc["Infer.NET CBCC"], list(SINGLE_LABEL_CROWDS)
    assert real("accuracy").loc[crowds, "Community BCC"].mean() > theirs[crowds].mean()
    assert real("nlpd").loc[crowds, "Community BCC"].mean() < theirs["nlpd"]


def test_auto_knows_its_error_on_every_simulated_crowd():
    table = load_table("auto_simulated").query("method == 'auto'")
    means = table.groupby("scenario").mean(numeric_only=True)
    assert (means["estimated_error"] / (1 - means["accuracy"])).between(1 / 1.5, 1.5).all()


def test_the_crowd_left_out_has_no_say_in_its_setting():
    grid = pd.DataFrame(itertools.product(*SETTINGS.values()), columns=list(SETTINGS))
    table = pd.concat(
        grid.assign(dataset=name, accuracy=grid["detail"] == likes, nlpd=grid["correlation"])
        for name, likes in {"a": 0.0, "b": 1.0}.items()
    )
    chosen = leave_one_set_out(table)
    assert chosen[["detail", "correlation"]].to_numpy().tolist() == [[1.0, 0.2], [0.0, 0.2]]


def test_thinning_keeps_a_random_few_of_each_tasks_answers():
    whole = plant_communities(1, 10, 50, answers_per_task=4).answers.take(slice(3, None))
    first, second = (thin(whole, 2, seed).to_frame() for seed in (0, 1))
    assert np.bincount(first["task"]).tolist() == [1] + [2] * 49
    assert len(first.merge(whole.to_frame())) == 99 > len(first.merge(second))
