"""CMAC's promises, checked on the stored tables, and the trials and controls behind them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from macbook.answers import Answers
from macbook.datasets import CrowdData, make_multilabel
from macbook.datasets.cache import cache_folder
from macbook.experiments import (
    PAPER_METHODS,
    Settings,
    follow_run,
    make_trial,
    paired_interval,
    recorded_trial,
    summarize_curves,
)
from macbook.models import CommunityMAC
from macbook.studies import load_table
from macbook.studies.registry import find_study
from macbook.studies.same_classifier import with_cmac_classifier
from macbook.studies.side_runs import CASES


@pytest.mark.parametrize(
    ("dataset", "mean", "final"), [("scene", 0.765, 0.77), ("image", 0.595, 0.6)]
)
def test_scores_under_the_papers_protocol(dataset, mean, final):
    curves = load_table("cmac_comparison").query("dataset == @dataset")
    runs = summarize_curves(curves)
    assert len(runs) == 5
    assert runs["mean_f1"].mean() >= mean
    assert runs["final_f1"].mean() >= final

    mac = load_table("paper_comparison").query("dataset == @dataset and method == 'MAC'")
    ours = curves.groupby("queries")["micro_f1"].mean()
    for _, theirs in mac.groupby("alpha"):
        theirs = theirs.groupby("queries")["micro_f1"].mean()
        assert ours[ours >= theirs.max()].index.min() <= theirs.idxmax() / 5


@pytest.mark.parametrize(
    ("study", "part"),
    [
        ("cmac_ablation", "kernel"),
        ("cmac_ablation", "label count"),
        ("cmac_ablation", "F1 threshold"),
        ("cmac_communities", "communities"),
    ],
)
@pytest.mark.integration
def test_a_probe_fails_when_a_part_that_matters_is_switched_off(monkeypatch, study, part):
    if study == "cmac_ablation" and not (cache_folder() / "scene").is_dir():
        pytest.skip("Scene is not cached.")
    fit = CommunityMAC.fit

    def lesser_fit(model, *data):
        return fit(model.set_params(without=[*model.without, part]), *data)

    monkeypatch.setattr(CommunityMAC, "fit", lesser_fit)
    assert len(find_study(study).stale_rows(load_table(study)))


@pytest.mark.parametrize("method", PAPER_METHODS)
def test_the_lead_survives_giving_the_rival_the_same_classifier(method):
    curves = load_table("cmac_same_classifier").query("dataset == 'scene'")
    runs = summarize_curves(curves).set_index("method")["mean_f1"]
    assert paired_interval(runs["CMAC"], runs[method]).low > 0


def test_it_keeps_up_with_the_best_rival_on_every_other_crowd():
    def best(name):
        table = load_table(name).query("queries > 0")
        keys = ["dataset", "crowd", "method"]
        return table.groupby(keys)["micro_f1"].mean().groupby(["dataset", "crowd"]).max()

    lead = (best("cmac_side_runs") - best("cmac_side_baselines"))[list(CASES)]
    assert (lead > -0.01).all()
    assert lead.mean() > 0


@pytest.mark.parametrize("method", ["MAC", "MV+RD"])
def test_the_control_passes_on_the_rivals_own_view_of_the_answers(method):
    settings = Settings(queries=60, every=60, batch_size=30, alpha=1.0, initial_share=0.1)
    trial = make_trial(make_multilabel(160, 4, 2, random_state=0), settings)
    *_, (model, bought) = follow_run(with_cmac_classifier(method), trial, settings)
    asked, rival = bought.counts().any(axis=2), model.workers_.model
    prior, posterior = rival.predict_proba(trial.features)[asked], rival.posterior_[asked]
    evidence = (logit(model.posterior_) - model.classifier_.logits())[asked]
    if method == "MAC":
        # The pool's codes are the same whether or not its rows are taken to be unseen.
        odds = prior / (1 - prior) * np.exp(evidence)
        np.testing.assert_allclose(odds / (1 + odds), posterior, atol=1e-4)
    else:
        np.testing.assert_array_equal(np.sign(evidence.round(6)), np.sign(posterior - 0.5))


def test_a_recorded_crowd_gives_only_the_answers_that_it_gave():
    said = pd.DataFrame({"task": list("aabcd"), "worker": list("uvuvv"), "label": list("xyyzx")})
    data = CrowdData(
        "toy",
        Answers.from_frame(said),
        pd.Series({"d": "x", "c": "y", "b": "y", "a": "x"}),
        features=np.arange(4.0)[:, None],
        test_features=np.array([[6.0]]),
        test_gold=pd.Series(["z"]),
    )
    trial = recorded_trial(data, Settings(initial_share=0.4))
    assert len(trial.gold) == 2
    assert set(trial.answers.task) == set(trial.gold.index)
    initial = data.answers.tasks[trial.rows[trial.gold.index]]
    assert len(trial.answers) == said["task"].isin(initial).sum()
    at = np.argsort(trial.rows)
    assert trial.truth[at, 0].tolist() == [0, 1, 1, 0]
    assert trial.crowd.available.toarray()[at].tolist() == [[1, 1], [1, 0], [0, 1], [0, 1]]
    assert trial.crowd.answer(at[[2]], np.array([0]), np.array([1])).tolist() == [2]
    assert (trial.test_features.tolist(), trial.test_labels.tolist()) == ([[2.0]], [[2]])
