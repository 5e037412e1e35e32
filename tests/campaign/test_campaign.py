import pickle
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest

from macbook import progress
from macbook.aggregation import DawidSkene
from macbook.campaign import Campaign
from macbook.crowds.rehearsal import BIRDS, WORKERS, rehearse
from macbook.errors import InputError

START = {"classes": ["cat", "dog"], "tasks": list("abcd"), "workers": ["ann", "bob", "cy"]}


def frame(text, columns="task worker label"):
    """Rows such as 'a ann cat', with commas between. A hyphen is a blank cell."""
    rows = [[None if cell == "-" else cell for cell in row.split()] for row in text.split(",")]
    return pd.DataFrame(rows, columns=columns.split())


def asked(batch):
    return list(batch.filter(["task", "worker", "label"]).itertuples(index=False, name=None))


@pytest.mark.parametrize("multilabel", [False, True])
def test_a_cold_start_asks_every_task_once_and_every_worker_alike(multilabel):
    batch = Campaign(**rehearse(24, multilabel=multilabel).names).suggest(24)
    assert list(batch) == ["task", "worker", *["label"] * multilabel, "answer"]
    assert batch["answer"].isna().all()
    assert batch["task"].is_unique
    assert set(batch["worker"].value_counts()) == {2}


@pytest.mark.parametrize("multilabel", [False, True])
def test_rounds_never_repeat_a_question_and_end_when_all_are_asked(multilabel):
    world = rehearse(3, multilabel=multilabel)
    everything, batches = world.random_questions(0), []
    while len(batch := Campaign(batches, **world.names).suggest(len(everything) // 4 + 1)):
        # Every other batch is left pending.
        batches.append(batch if len(batches) % 2 else world.fill(batch))
    assert sorted(asked(pd.concat(batches))) == sorted(asked(everything))


def test_the_disputed_task_is_asked_first():
    answers = frame("a ann cat, a bob cat, b ann dog, b bob dog, c ann cat, c bob dog")
    assert asked(Campaign(answers, workers=["cy"]).suggest(1)) == [("c", "cy")]


def test_workers_are_compared_long_before_the_fresh_tasks_run_out():
    world, batches = rehearse(2000), []
    for _ in range(6):
        batches.append(world.fill(Campaign(batches, **world.names).suggest(120)))
    answers = pd.concat(batches)
    compared = answers[answers["task"].duplicated(keep=False)]
    assert compared["worker"].value_counts().min() >= 20
    assert not batches[-1]["task"].isin(pd.concat(batches[:-1])["task"]).any()
    guessers = np.array(WORKERS)[world.crowd.community == 3]
    assert batches[-1]["worker"].isin(guessers).mean() < 0.1


def test_skipped_and_contradicted_questions_do_not_go_back_to_their_worker():
    answers = frame("a ann cat, a ann dog, b ann -, c ann cat, d bob dog")
    assert asked(Campaign(answers, workers=["ann"]).suggest(9)) == [("d", "ann")]


def test_a_skipped_task_closes_all_its_labels_to_that_worker():
    answers = frame(
        "a ann x#y Approved, b ann x Rejected, c bob y Approved", "task worker labels status"
    )
    batch = Campaign(answers, workers=["ann"]).suggest(9)
    assert sorted(asked(batch)) == [("c", "ann", "x"), ("c", "ann", "y")]


def test_the_roster_sets_who_is_asked_and_how_much():
    roster = pd.DataFrame({"worker": ["bob", "new", "away"], "capacity": [1, 2, 0]})
    answers = frame("a ann cat, b ann dog, c ann dog, d ann cat")
    batch = Campaign(answers, workers=roster).suggest(10)
    assert batch["worker"].value_counts().to_dict() == {"new": 2, "bob": 1}


def test_of_two_unknown_workers_the_cheaper_gets_more():
    roster = pd.DataFrame({"worker": ["dear", "cheap"], "cost": [0.5, 0.1]})
    batch = Campaign(classes=["x", "y"], tasks=range(40), workers=roster).suggest(20)
    assert (batch["worker"] == "cheap").sum() >= 14


def test_an_open_question_waits_until_it_gains_an_answer():
    earlier = frame("a ann cat, a bob dog, b ann cat, b bob cat")
    first = Campaign(earlier).suggest(1, open_worker=True)
    assert first.drop(columns=["worker", "answer"]).values.tolist() == [["a", 2]]
    assert first["worker"].isna().all()

    waiting = Campaign([earlier, first], workers=["cy"])
    assert waiting.suggest(5, open_worker=True)["task"].tolist() == ["b"]
    assert waiting.suggest(5)["task"].tolist() == ["b"]
    assert "1 question still pending" in waiting.summary()

    answered = Campaign([earlier, first, frame("a stranger cat")])
    assert sorted(answered.suggest(5, open_worker=True)["task"]) == ["a", "b"]
    assert "pending" not in answered.summary()


def test_an_open_batch_needs_no_worker_and_skips_what_a_named_one_holds():
    start = {"labels": ["x", "y"], "tasks": ["a", "b"]}
    assert len(Campaign(**start).suggest(9, open_worker=True)) == 4
    held = frame("a ann x -", "task worker label answer")
    batch = Campaign(held, **start).suggest(9, open_worker=True)
    assert sorted(batch["task"] + batch["label"]) == ["ay", "bx", "by"]


def test_gold_is_learned_from_never_asked_and_may_bring_new_names():
    campaign = Campaign(
        frame("a ann cat, b ann dog"), gold={"a": "dog", "z": "emu"}, workers=["bo"]
    )
    labels = campaign.labels_table().set_index("task")
    assert labels.loc[["a", "z"], ["label", "confidence"]].values.tolist() == [
        ["dog", 1],
        ["emu", 1],
    ]
    assert asked(campaign.suggest(9)) == [("b", "bo")]
    assert campaign.scores() == {}


def test_partial_multilabel_gold_closes_only_its_own_questions():
    gold = frame("a x 1", "task label answer")
    batch = Campaign(labels=["x", "y"], tasks=["a"], workers=["ann"], gold=gold).suggest(9)
    assert asked(batch) == [("a", "ann", "y")]


def test_a_gold_column_only_scores_unless_asked_to_train():
    answers = frame(
        "a ann cat emu, b ann dog dog, c ann cat cat, d ann dog -", "task worker label gold"
    )
    scored, blind = Campaign(answers), Campaign(answers.drop(columns="gold"))
    pd.testing.assert_frame_equal(scored.labels_table(), blind.labels_table())
    assert scored.scores()["accuracy"] == pytest.approx(2 / 3)

    trained = Campaign(answers, train_on_gold=True)
    assert trained.labels_table()["label"][0] == "emu"
    assert trained.scores() == {}


def test_tasks_that_were_learned_from_are_not_scored():
    answers = frame("a ann cat, b ann dog")
    truth = {"a": "dog", "b": "cat", "elsewhere": "cat"}
    campaign = Campaign(answers, method="mv", gold={"a": "dog"}, score_against=truth)
    assert campaign.scores()["accuracy"] == 0
    assert campaign.answers.n_tasks == 2


def test_a_files_text_ids_meet_a_frames_numbers(tmp_path):
    (tmp_path / "workers.csv").write_text("worker\n1\n2\n")
    answers = pd.DataFrame({"task": [10, 11], "worker": [1, 2], "label": [0, 1]})
    batch = Campaign(answers, workers=tmp_path / "workers.csv", tasks=["10"]).suggest(9)
    assert sorted(asked(batch)) == [(10, 2), (11, 1)]


def test_arrays_serve_as_answers_features_and_gold():
    answers = np.array([[0, 0], [1, np.nan], [np.nan, np.nan]])
    campaign = Campaign(answers, features=np.eye(3), gold=np.array([np.nan, 1, np.nan]))
    assert campaign.labels_table()["label"].tolist()[:2] == [0, 1]
    assert sorted(asked(campaign.suggest(9))) == [(2, 0), (2, 1)]


def test_the_outlook_is_what_the_labels_confidence_implies():
    world = rehearse(40)
    campaign = Campaign(world.fill(world.random_questions(0).head(150)), **world.names)
    confidence = campaign.labels_table()["confidence"]
    assert campaign.outlook() == pytest.approx((1 - confidence.mean(), (confidence < 0.9).mean()))
    assert 0 < campaign.outlook().in_doubt < 1
    assert Campaign(**world.names).outlook() == pytest.approx((1 - 1 / len(BIRDS), 1))


def test_the_summary_counts_only_workers_who_answered_and_points_out_a_likely_typo():
    answers = pd.DataFrame(
        {"task": range(41), "worker": "ann", "label": ["cat", "dog"] * 20 + ["cta"]}
    )
    summary = Campaign(answers, workers=["bob"]).summary()
    assert summary.startswith("41 answers from 1 worker on 41 tasks")
    assert "mistyped: 'cta'." in summary


def test_the_seed_fixes_the_batch():
    names = rehearse(30).names
    first, again, other = (asked(Campaign(**names, random_state=s).suggest(9)) for s in (1, 1, 2))
    assert first == again != other


def test_an_aggregator_of_ones_own_is_copied_and_a_campaign_pickles():
    mine = DawidSkene(smoothing=1)
    campaign = Campaign(frame("a ann cat, b ann dog"), method=mine)
    assert pickle.loads(pickle.dumps(campaign)).aggregator.smoothing == 1
    assert not hasattr(mine, "posterior_")


@pytest.mark.parametrize(
    ("inputs", "n", "cause"),
    [
        ({}, 1, "classes or the option labels"),
        ({**START, "tasks": None}, 1, "tasks"),
        ({**START, "workers": None}, 1, "workers"),
        (START, 0, "not 0"),
        (START, 2.5, "not 2.5"),
        ({**START, "method": "mv"}, 1, "vote cannot"),
        ({**START, "method": "best"}, 1, "no method 'best'"),
        ({**START, "random_state": -1}, 1, "random_state"),
        ({"answers": frame("a ann cat")}, 1, "one class"),
        ({"answers": frame("a ann cat, b ann dog"), "workers": ["Ann"]}, 1, "'Ann'.*'ann'"),
        ({"answers": frame("a ann cat, b ann dog"), "train_on_gold": True}, 1, "no gold column"),
        ({"answers": frame("7 ann cat, 8 ann dog"), "tasks": ["007"]}, 1, "'007'.*'7'"),
        ({**START, "workers": []}, 1, "list of workers is empty"),
        ({**START, "gold": {"a": "cta"}}, 1, "'cta'"),
        (
            {
                "answers": frame("a ann cat cat", "task worker label gold"),
                "gold": {"a": "dog"},
                "train_on_gold": True,
                "classes": ["cat", "dog"],
            },
            1,
            "disagree about task 'a'",
        ),
    ],
)
def test_a_request_that_cannot_be_met_names_its_cause(inputs, n, cause):
    with pytest.raises(InputError, match=cause):
        Campaign(**inputs).suggest(n)


def test_progress_is_silent_in_a_log(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.0)
    threads = threading.active_count()
    with progress.working("Slow"):
        assert threading.active_count() == threads
    assert capsys.readouterr().err == ""


def test_only_long_work_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress.working("Quick"):
        pass
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0.02)
    shown, deadline = "", time.monotonic() + 60
    with progress.working("Slow"):
        while "Slow" not in shown and time.monotonic() < deadline:
            time.sleep(0.05)
            shown += capsys.readouterr().err
    assert "Slow [00:" in shown
    assert "Quick" not in shown
