"""Batches within a budget, what a round gained, and a target in micro-F1."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from macbook import InputError
from macbook.campaign import Campaign
from macbook.cli import main
from macbook.crowds.rehearsal import WORKERS, rehearse
from macbook.metrics import f1_scores

pytestmark = pytest.mark.filterwarnings("ignore::macbook.InputWarning")

ROSTER = pd.DataFrame({"worker": WORKERS, "cost": [0.1, 0.25, 0.4] * 4})
WAYS = [
    {},
    {"open_worker": True},
    {"whole_tasks": True},
    {"whole_tasks": True, "open_worker": True},
]


def rounds(world, n_rounds, size, **inputs):
    batches = []
    for _ in range(n_rounds):
        batches.append(world.fill(Campaign(batches, **world.names, **inputs).suggest(size)))
    return batches


@pytest.mark.parametrize("how", WAYS, ids=str)
@pytest.mark.parametrize("budget", [0.05, 0.3, 7.77, 30])
def test_a_batch_uses_its_budget_and_no_more(how, budget):
    world = rehearse(200, multilabel=True)
    campaign = Campaign(rounds(world, 1, 60), **world.names | {"workers": ROSTER})
    left = budget - campaign.cost(campaign.suggest(budget=budget, **how))
    least = campaign.cost(pd.DataFrame({"worker": [None if "open_worker" in how else "ada"]}))
    assert -1e-9 < left < least * (4 if "whole_tasks" in how else 1) - 1e-9


def test_the_count_and_the_budget_both_limit_a_batch():
    campaign = Campaign(**rehearse(50).names)
    assert [len(campaign.suggest(n, budget=10)) for n in (4, 40)] == [4, 10]


@pytest.mark.parametrize("budget", [None, 0, -1, float("nan"), float("inf")])
def test_a_batch_needs_a_size_or_a_real_budget(budget):
    with pytest.raises(InputError, match="budget"):
        Campaign(**rehearse(20).names).suggest(budget=budget)


def test_a_free_worker_needs_a_capacity():
    names, free = rehearse(50).names, ROSTER.assign(cost=[0] + [1] * 11)
    with pytest.raises(InputError, match="costs nothing"):
        Campaign(**names | {"workers": free}).suggest(budget=5)
    limited = free.assign(capacity=[8] + [None] * 11)
    assert len(Campaign(**names | {"workers": limited}).suggest(budget=5)) == 13


def test_only_available_workers_are_asked_even_for_second_opinions():
    world = rehearse(200)
    allowed = np.random.default_rng(0).random((200, 12)) < 0.2
    available = pd.DataFrame(allowed, world.truth.index, WORKERS).iloc[::-1, ::-1]
    batch = Campaign(rounds(world, 1, 60), **world.names).suggest(60, available=available)
    assert len(batch) == 60
    assert all(available.at[task, worker] for task, worker, _ in batch.to_numpy())


def test_the_gain_of_a_round_is_near_the_true_one_and_ends_in_advice_to_stop():
    world = rehearse(200)
    batches, verdicts = rounds(world, 7, 200), []
    for n in (2, 3, 7):
        before, now = (Campaign(batches[:each], **world.names) for each in (n - 1, n))
        old, new = before.labels_table(), now.labels_table()
        last = now.last_round()
        assert last[:3] == (200, 200, (old["label"] != new["label"]).sum())
        true_gain = world.is_wrong(old).sum() - world.is_wrong(new).sum()
        # Each changed label is a gain or a loss of 1, so this is two standard errors.
        assert last.gained == pytest.approx(true_gain, abs=2 * np.sqrt(last.changed))
        verdicts.append(last.is_worth_more)
    assert verdicts[0] and not verdicts[-1]


def test_the_last_round_is_found_however_the_shell_lists_the_files(tmp_path):
    world = rehearse(100)
    questions = world.fill(world.random_questions(0))
    for number in (1, 2, 10):
        questions.iloc[100 * number :][: 30 + number].to_csv(
            tmp_path / f"r{number}.csv", index=False
        )
    assert Campaign(sorted(tmp_path.iterdir())).last_round().answers == 40
    assert Campaign([tmp_path / "r2.csv", tmp_path / "r1.csv"]).last_round().answers == 31
    assert Campaign(questions.rename(columns={"answer": "label"})).last_round() is None


def test_the_forecast_of_micro_f1_starts_and_ends_near_the_truth():
    world = rehearse(400, multilabel=True, alike=True)
    questions = world.fill(world.random_questions(0, evenly=True))
    forecast = Campaign(questions[: 3 * 1600]).forecast("micro_f1").set_index("per_question")
    for per_question in (3, 7):
        table = Campaign(questions[: per_question * 1600]).labels_table()
        chosen = table.pivot(index="task", columns="label", values="answer")[world.truth.columns]
        true = f1_scores(world.truth.to_numpy(), chosen.to_numpy())["micro_f1"]
        assert forecast.loc[per_question, "micro_f1"] == pytest.approx(true, abs=0.06)
        assert forecast.loc[per_question, "low"] < true <= forecast.loc[per_question, "high"]


def test_the_command_spends_a_budget_and_advises(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    world = rehearse(60, multilabel=True)
    for number, batch in enumerate(rounds(world, 2, 300)):
        batch.to_csv(f"round{number}.csv", index=False)
    ROSTER.to_csv("workers.csv", index=False)
    line = (
        "suggest round0.csv round1.csv --workers workers.csv --budget 5 --target F1=99% --out b.csv"
    )
    result = CliRunner().invoke(main, line.split())
    assert result.exit_code == 0, result.output
    assert 4.9 < pd.read_csv("b.csv").merge(ROSTER)["cost"].sum() <= 5 + 1e-9
    assert "The last round, of 300 answers" in result.output and "Forecast:" in result.output
    assert "can be asked" not in result.output


def test_single_label_work_has_no_target_in_micro_f1():
    world = rehearse(30)
    with pytest.raises(InputError, match="multi-label"):
        Campaign(world.fill(world.random_questions(0))).forecast("micro_f1")
