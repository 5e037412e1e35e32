"""The expert's part of the cycle, and planning, as a user meets them."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from macbook.campaign import Campaign
from macbook.crowds import simulate_awkward
from macbook.crowds.rehearsal import rehearse

NAMES = np.array(["cat", "dog", "=owl"])


@pytest.fixture
def truth(macbook):
    """Writes answers.csv and tasks.csv."""
    crowd = simulate_awkward("hard_tasks", 300)
    table = crowd.answers.to_frame().groupby("task").head(3)
    ids = np.array([f"{task:03d}" for task in range(300)])
    table.assign(task=ids[table["task"]], label=NAMES[table["label"]]).to_csv(
        "answers.csv", index=False
    )
    pd.DataFrame({"task": ids, "text": [f"picture {n}" for n in ids]}).to_csv(
        "tasks.csv", index=False
    )
    return pd.Series(NAMES[crowd.gold], ids)


def read(path):
    reader = pd.read_excel if str(path).endswith(".xlsx") else pd.read_csv
    return reader(path, dtype={"task": str})


def fill(path, truth, n=None):
    table = read(path)
    table["answer"] = table["task"].head(n).map(truth)
    table.to_csv("filled.csv", index=False)
    return table


def summary(folder="out"):
    return json.loads(Path(folder, "summary.json").read_text())


@pytest.mark.parametrize("name", ["checks.csv", "checks.xlsx"])
def test_the_cycle(macbook, truth, name):
    macbook(f"audit answers.csv -n 80 --seed 3 --out {name} --tasks tasks.csv --show text")
    drawn = read(name)
    assert list(drawn) == ["task", "chance", "draw", "answer", "text"] and len(drawn) == 80
    assert (drawn["text"] == "picture " + drawn["task"]).all()
    fill(name, truth, 60)
    printed = macbook("aggregate answers.csv --audit filled.csv --out out")
    assert "60 checks (20 more still blank)" in printed and not macbook.warnings
    facts, labels = summary(), read("out/labels.csv").set_index("task")["label"].str.lstrip("'")
    assert (labels[drawn["task"].head(60)] == truth[drawn["task"].head(60)]).all()
    assert facts["accuracy_low"] < facts["accuracy"] < facts["accuracy_high"]
    assert facts["accuracy"] == pytest.approx((labels == truth).mean(), abs=0.12)
    assert facts == Campaign("answers.csv", audit="filled.csv").facts()

    Path("filled.csv").rename("first.csv")
    macbook("audit answers.csv --audit first.csv -n 80 --seed 3 --out second.csv")
    assert not read("second.csv")["task"].isin(drawn["task"]).any()
    fill("second.csv", truth)
    macbook("aggregate answers.csv --audit first.csv --audit filled.csv --out out")
    later = summary()
    assert later["checks"] == 140 and not macbook.warnings
    assert later["accuracy_high"] - later["accuracy_low"] < 0.12
    pd.concat([read("first.csv"), read("filled.csv")]).to_csv("both.csv", index=False)
    macbook("aggregate answers.csv --audit both.csv --out out")
    assert summary()["accuracy_low"] == later["accuracy_low"]

    macbook("suggest answers.csv --audit both.csv -n 200 --out batch.csv")
    assert (
        not read("batch.csv")["task"].isin(read("both.csv").dropna(subset="answer")["task"]).any()
    )


@pytest.mark.parametrize(
    "save",
    [
        lambda t: t.to_csv(index=False, sep=";", decimal=","),
        lambda t: "Checked by Dr Who\n\n" + t.rename(columns=str.upper).to_csv(index=False),
        lambda t: t.assign(answer=" " + t["answer"].str.upper()).to_csv(index=False),
        lambda t: t.assign(chance=[f"{100 * c:.6f}%" for c in t["chance"]]).to_csv(index=False),
        lambda t: t.assign(note="hard", label2=1).iloc[::-1, ::-1].to_csv(),
    ],
)
def test_an_audit_as_people_save_it_gives_the_same_result(macbook, truth, save):
    macbook("audit answers.csv -n 50 --out checks.csv")
    Path("saved.csv").write_text(save(fill("checks.csv", truth)))
    clean, saved = (
        Campaign("answers.csv", audit=f).accuracy() for f in ("filled.csv", "saved.csv")
    )
    assert saved == pytest.approx(clean, abs=1e-5)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t: t.assign(answer="dgo"), "row 2, column 'answer': 'dgo' is not a class"),
        (lambda t: t.drop(columns="chance"), "go to --gold"),
        (lambda t: t.assign(chance=0.0), "show more decimals"),
        (lambda t: t.assign(task=t["task"].str.lstrip("0")), "spell them alike"),
        (lambda t: t.assign(task="elsewhere"), "was drawn from"),
    ],
)
def test_a_spoilt_audit_names_the_cause(macbook, truth, spoil, cause):
    macbook("audit answers.csv -n 50 --out checks.csv")
    spoil(fill("checks.csv", truth)).to_csv("filled.csv", index=False)
    assert cause in macbook("aggregate answers.csv --audit filled.csv --out out", fails=True)


def test_an_experts_work_is_never_lost_or_misread(macbook, truth):
    macbook("audit answers.csv --out checks.csv")
    macbook("audit answers.csv --out checks.csv --seed 1")
    macbook("aggregate answers.csv --audit checks.csv --out out")
    assert "No check" in macbook.warnings[0] and "accuracy" not in summary()
    assert "also an input" in macbook(
        "audit answers.csv --audit checks.csv --out checks.csv", fails=True
    )
    fill("checks.csv", truth, 1)
    assert "would be lost" in macbook("audit answers.csv --out filled.csv", fails=True)
    assert "--audit" in macbook("aggregate answers.csv filled.csv --out out", fails=True)


def test_a_users_own_report_is_left_alone(macbook, truth):
    Path("out").mkdir()
    for name in ("report.html", "summary.json"):
        Path("out", name).write_text("[1]")
    refusal = macbook("aggregate answers.csv --out out", fails=True)
    assert "report.html and summary.json would be lost" in refusal
    assert not Path("out/labels.csv").exists()
    assert Path("out/report.html").read_text() == Path("out/summary.json").read_text() == "[1]"


def test_a_batch_has_a_cost_and_a_target_a_forecast(macbook, truth):
    prices = pd.DataFrame({"worker": range(30), "cost": np.linspace(0.1, 0.3, 30)})
    prices.to_csv("prices.csv", index=False)
    printed = macbook("suggest answers.csv --workers prices.csv -n 50 --out b.csv --target 100%")
    cost = prices["cost"][read("b.csv")["worker"]].sum()
    assert f"Cost of this batch: {cost:.2f}." in printed and "not get to 100.0%" in printed
    assert "reached already" in macbook("suggest answers.csv --target 0.5")

    forecast = Campaign("answers.csv", workers="prices.csv").forecast()
    target = forecast["accuracy"][2]
    printed = macbook(f"suggest answers.csv --workers prices.csv --target {target}")
    answers, cost = re.search(r"about ([\d,]+) .* cost ([\d.]+)", printed).groups()
    assert int(answers) == 600 and float(cost) == pytest.approx(600 * 0.2, rel=0.1)
    assert "With no audit" in printed
    assert "95%" in macbook("suggest answers.csv --target 95", fails=True)
    assert "--out" in macbook("suggest answers.csv --target 0.9 -n 5", fails=True)
    assert "multi-label" in macbook(
        "suggest answers.csv -n 9 --whole-tasks --out b.csv", fails=True
    )


@pytest.mark.parametrize("open_worker", [False, True])
def test_whole_tasks_go_to_one_reader_each_and_never_twice(open_worker):
    world = rehearse(30, multilabel=True)
    n_labels, batches = world.truth.shape[1], []
    roster = pd.DataFrame({"worker": world.names["workers"], "capacity": 3 * n_labels + 1})
    for _ in range(3):
        campaign = Campaign(batches, **world.names | {"workers": roster})
        batch = campaign.suggest(20 * n_labels + 1, whole_tasks=True, open_worker=open_worker)
        readings = batch.groupby(["task", "worker"], dropna=False)["label"].nunique()
        assert len(readings) == 20 and (readings == n_labels).all()
        if open_worker:
            batch["worker"] = world.names["workers"][len(batches)]
        else:
            assert batch["worker"].value_counts().max() <= 3 * n_labels
        batches.append(world.fill(batch))
    assert not pd.concat(batches).duplicated(["task", "worker", "label"]).any()


def test_whole_tasks_are_the_doubtful_ones_and_doubt_is_counted_by_question(macbook):
    slips = np.random.default_rng(0).random((40, 3, 4)) < 0.12
    rows = [
        (task, (task + turn) % 6, "abcd"[at], int(task % 2 == at) ^ int(slips[task, turn, at]))
        for task, turn, at in np.ndindex(slips.shape)
    ]
    pd.DataFrame(rows, columns=["task", "worker", "label", "answer"]).to_csv("a.csv", index=False)
    printed = macbook("suggest a.csv --whole-tasks -n 20 --out b.csv")
    yes = Campaign("a.csv").labels_table().set_index("task")["probability"]
    doubt = (yes * (1 - yes)).groupby("task").sum()
    assert doubt[read("b.csv")["task"].unique()].mean() > doubt.quantile(0.75)
    in_doubt = yes.between(0.1, 0.9).mean()
    assert 0 < in_doubt < 0.2 and f"{in_doubt:.1%} of questions" in printed

    macbook("audit a.csv -n 30 --out checks.csv")
    checks = read("checks.csv")
    assert list(checks) == ["task", "label", "chance", "draw", "answer"] and len(checks) == 30
    is_yes = checks["task"].astype(int) % 2 == checks["label"].map("abcd".index)
    checks.assign(answer=np.where(is_yes, "Yes", "n")).to_csv("checks.csv", index=False)
    macbook("aggregate a.csv --audit checks.csv --out out")
    assert summary()["accuracy"] > 0.9 and len(summary()["shares"]) == 4
