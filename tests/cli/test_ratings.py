"""Ratings, groups and candidates, as a user meets them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from macbook.campaign import Campaign
from macbook.crowds.ratings import plant_raters, plant_viewpoints

CROWD = plant_raters(n_tasks=240, n_workers=6)
SINGLE = CROWD.answers.to_frame()
LABELS = np.array(["anger", "fear", "joy"])
GRADED = pd.DataFrame(
    {
        "task": SINGLE["task"] // 3,
        "worker": "rater" + SINGLE["worker"].astype(str),
        "label": LABELS[SINGLE["task"] % 3],
        "answer": SINGLE["label"] - 1,
    }
)
WORDS = np.array(["none", "little", "some", "much", "all"])


def test_auto_points_to_the_ordinal_model_whose_results_can_be_written_again(macbook):
    SINGLE.to_csv("a.csv", index=False)
    assert "try --method ordinal" in macbook("aggregate a.csv --out out")
    SINGLE.rename(columns={"label": "Rating"}).to_csv("a.csv", index=False)
    for _ in range(2):
        assert "try --method" not in macbook("aggregate a.csv --method ordinal --out out")
    labels, workers = pd.read_csv("out/labels.csv"), pd.read_csv("out/workers.csv")
    assert np.mean(labels["label"] == CROWD.gold) > 0.6 and not macbook.warnings
    assert labels["expected"].between(labels["expected_low"], labels["expected_high"]).all()
    assert np.corrcoef(workers["leniency"], CROWD.bias)[0, 1] > 0.95
    assert "Leniency" in Path("out/report.html").read_text()
    soft = pd.read_csv("out/soft_labels.csv", index_col="task")
    assert list(soft) == [f"soft_{grade}" for grade in range(1, 6)]
    assert soft.max(axis=1).mean() < labels["confidence"].mean()


def test_named_grades_need_their_order(macbook):
    SINGLE.assign(label=WORDS[SINGLE["label"] - 1]).to_csv("a.csv", index=False)
    assert "--classes" in macbook("aggregate a.csv --method ordinal --out out", fails=True)
    macbook(f"aggregate a.csv --method ordinal --classes {','.join(WORDS)} --out out")
    expected = Campaign(SINGLE, method="ordinal").labels_table()["expected"]
    np.testing.assert_allclose(pd.read_csv("out/labels.csv")["expected"], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("table", "more"),
    [
        (GRADED.rename(columns={"answer": "Intensity"}), ""),
        (GRADED.assign(answer=WORDS[GRADED["answer"]]), f"--classes {','.join(WORDS)}"),
        (GRADED.pivot(index=["task", "worker"], columns="label")["answer"].reset_index(), ""),
        (GRADED.pivot(index=["task", "label"], columns="worker")["answer"].reset_index(), ""),
    ],
)
def test_a_rating_for_each_label_in_each_layout(macbook, table, more):
    table.to_csv("a.csv", index=False)
    for _ in range(2):
        macbook(f"aggregate a.csv --method ordinal --out out {more}")
    clean = Campaign(GRADED, method="ordinal").labels_table()
    written = pd.read_csv("out/labels.csv")
    np.testing.assert_allclose(written["confidence"], clean["confidence"], atol=1e-6)
    assert written["label"].tolist() == clean["label"].tolist()


def test_the_whole_cycle_with_a_rating_for_each_label(macbook):
    GRADED.to_csv("a.csv", index=False)
    assert "--method ordinal" in macbook("aggregate a.csv --out out", fails=True)
    truth = pd.DataFrame(CROWD.gold.to_numpy().reshape(-1, 3) - 1, columns=LABELS)
    truth.rename_axis("task").to_csv("truth.csv")
    truth.rename_axis("task").head(12).to_csv("gold.csv")

    def fill(path):
        rows = pd.read_csv(path)
        rows["answer"] = truth.stack()[
            list(zip(rows["task"], rows["label"], strict=True))
        ].to_numpy()
        rows.to_csv(path, index=False)
        return rows

    macbook("suggest a.csv --method ordinal -n 20 --out batch.csv --target 0.9")
    macbook("suggest a.csv --method ordinal -n 6 --whole-tasks --out whole.json --workers new")
    assert 'value="4"' in Path("whole.interface.xml").read_text()
    macbook("audit a.csv --method ordinal -n 40 --out checks.csv")
    assert len(fill("batch.csv")) == 20 and len(fill("checks.csv")) == 40
    both = "aggregate a.csv batch.csv --method ordinal --out out --score-against truth.csv"
    assert "Learned from the gold labels of 12" in macbook(f"{both} --gold gold.csv")
    assert "Against the gold" in macbook(f"{both} --audit checks.csv")
    labels, facts = pd.read_csv("out/labels.csv"), json.loads(Path("out/summary.json").read_text())
    right = np.mean(labels["answer"] == truth.to_numpy().ravel())
    assert facts["accuracy"] == pytest.approx(right, abs=0.2) and "expected" in labels


def test_groups_that_differ_are_reported_and_neither_is_marked_down(macbook):
    crowd = plant_viewpoints((5, 3, 2))
    crowd.answers.to_frame().to_csv("a.csv", index=False)
    for _ in range(2):
        macbook("aggregate a.csv --out out")
    assert sum("differ systematically" in line for line in macbook.warnings) == 1
    workers, groups = pd.read_csv("out/workers.csv"), pd.read_csv("out/groups.csv")
    assert workers["group"].fillna("").tolist() == ["group 1"] * 5 + ["group 2"] * 3 + [""] * 2
    assert workers["accuracy"][:8].min() > 0.85 and workers["accuracy"][8:].max() < 0.7
    assert np.mean(groups["group_group 1"] == crowd.gold) > 0.95
    assert groups["split"].mean() == pytest.approx(0.25, abs=0.06)
    assert 'id="groups"' in Path("out/report.html").read_text()

    crowd.groups.reset_index().to_csv("who.csv", index=False)
    assert "errors are correlated" in macbook("aggregate a.csv --workers who.csv --out out")
    assert {"group_broad", "group_careless"} < set(pd.read_csv("out/groups.csv"))

    plant_viewpoints(contested=0).answers.to_frame().to_csv("a.csv", index=False)
    macbook("aggregate a.csv --out out")
    assert not macbook.warnings and not Path("out/groups.csv").exists()


def test_a_candidate_is_judged_against_people_alone(macbook):
    crowd = plant_viewpoints((4, 0, 2), contested=0)
    crowd.answers.to_frame().to_csv("a.csv", index=False)
    Path("who.csv").write_text("worker,group\n0,Models\n5,models\n")
    printed = macbook("aggregate a.csv --workers who.csv --candidate 0 --candidate 5 --out out")
    assert "'0' could replace an annotator: it passes against 4 of 4" in printed
    assert "'5' is not shown to be able" in printed
    assert "no worker" in macbook("aggregate a.csv --candidate gpt --out out", fails=True)
