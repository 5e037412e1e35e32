"""Single-label replays, declined questions, prices and budgets, and the default cycle."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from macbook import Answers, InputError
from macbook.campaign import Campaign
from macbook.crowds.rehearsal import rehearse
from macbook.datasets import CrowdData, make_multilabel
from macbook.experiments import (
    METHODS,
    Settings,
    answers_to_match,
    compare,
    compare_references,
    follow_run,
    make_trial,
    paired_leads,
    recorded_trial,
)
from macbook.metrics import label_scores

pytestmark = pytest.mark.filterwarnings("ignore::macbook.InputWarning")

SETTINGS = Settings(queries=60, every=30, batch_size=30, repeats=1, alpha=1.0, initial_share=0)
COLD = ("default", "one-answer", "three-votes", "margin")


def crowd(multilabel=False):
    """Everyone has been asked everything, and ada has declined it all."""
    world = rehearse(120, multilabel=multilabel, alike=True)
    said = world.fill(world.random_questions(0))
    answers = Campaign(said[said["worker"] != "ada"], **world.names).answers
    features = world.features.loc[answers.tasks].to_numpy()
    declined = said[said["worker"] == "ada"].drop(columns="answer")
    return CrowdData("birds", answers, world.truth, features, declined=declined)


ONE_CLASS, SEVERAL_LABELS = crowd(), crowd(multilabel=True)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_classes_from_no_gold(method):
    trial = recorded_trial(ONE_CLASS, SETTINGS)
    assert not trial.answers.multilabel and trial.gold.empty
    curve = compare(ONE_CLASS, method, replace(SETTINGS, queries=120, every=120))
    assert curve["queries"].tolist() == [0, 120]
    assert curve["labels_accuracy"].iloc[-1] > curve["labels_accuracy"].iloc[0] + 0.1
    assert curve["micro_f1"].tolist() == pytest.approx(curve["accuracy"].tolist())


@pytest.mark.parametrize("method", COLD)
@pytest.mark.parametrize("data", [ONE_CLASS, SEVERAL_LABELS], ids=["classes", "labels"])
def test_gold_at_the_start_is_kept_and_never_asked_about(method, data):
    trial = recorded_trial(data, replace(SETTINGS, initial_share=0.1))
    *_, (model, bought) = follow_run(method, trial, SETTINGS)
    gold = trial.answers.encode_gold(trial.gold)
    initial = np.flatnonzero(gold[:, 0] >= 0)
    assert len(initial) == 12 and not np.isin(bought.task, initial).any()
    sure = model.posterior_[initial]
    chosen = sure > 0.5 if data.answers.multilabel else sure.argmax(axis=1)[:, None]
    assert (chosen == gold[initial]).all()


def test_a_declined_question_costs_an_answer_and_gives_none():
    trial = recorded_trial(ONE_CLASS, SETTINGS)
    everything = replace(SETTINGS, queries=10_000, every=10_000)
    *_, (_, bought) = follow_run("MV+RD", trial, everything)
    last = compare(ONE_CLASS, "MV+RD", everything).iloc[-1]
    assert (len(bought), last["queries"], last["cost"]) == (60 * 11, 60 * 12, 60 * 12)


def test_the_default_is_the_users_cycle_and_gives_up_on_a_worker_who_declines():
    trial = recorded_trial(ONE_CLASS, SETTINGS)
    *_, (model, bought) = follow_run("default", trial, replace(SETTINGS, queries=90))
    # The first source only fixes the order of the tasks, which decides ties.
    names, batches = Answers.empty(60, 12, classes=4), []
    inputs = {"features": trial.unscaled[0], "classes": [0, 1, 2, 3], "workers": range(12)}
    inputs["random_state"] = model.random_state
    for _ in range(3):
        batch = Campaign([names, *batches], **inputs).suggest(30)
        task, worker = batch[["task", "worker"]].to_numpy(dtype=int).T
        said = trial.crowd.answer(task, 0 * task, worker)
        status = np.where(said < 0, "skipped", "approved")
        batches.append(batch.assign(answer=np.where(said < 0, None, said), status=status))
    answered = pd.concat(batches).dropna()
    assert bought.task.tolist() == answered["task"].tolist()
    assert bought.worker.tolist() == answered["worker"].tolist()
    table = Campaign([names, *batches], **inputs).labels_table()
    assert model.posterior_ == pytest.approx(table.filter(like="p_").to_numpy())
    declined = [(batch["status"] == "skipped").sum() for batch in batches]
    assert declined[0] >= 2 and declined[-1] < declined[0]


@pytest.mark.filterwarnings("error:.*have no names")
@pytest.mark.parametrize("method", ["MAC", "CMAC"])
def test_a_multilabel_method_gives_each_named_class_a_probability(method):
    settings = replace(SETTINGS, initial_share=0.1)
    trial = recorded_trial(ONE_CLASS, settings)
    *_, (model, _) = follow_run(method, trial, settings)
    chances = model.predict_proba(trial.test_features)
    yes = model.model.predict_proba(trial.test_features)
    assert chances * yes.sum(axis=1, keepdims=True) == pytest.approx(yes)
    assert (model.predict(trial.test_features) == trial.answers.classes[yes.argmax(axis=1)]).all()


@pytest.mark.parametrize("method", COLD)
def test_each_repeat_has_luck_of_its_own_even_on_the_same_pool(method):
    trial = recorded_trial(SEVERAL_LABELS, SETTINGS)

    def asked(repeat):
        *_, (_, bought) = follow_run(method, replace(trial, repeat=repeat), SETTINGS)
        return bought.question.tolist()

    assert asked(0) == asked(0) != asked(1)


@pytest.mark.parametrize("method", [*COLD, "MAC", "CMAC", "MV+RD"])
def test_no_method_overspends_or_leaves_enough_for_an_answer(method):
    prices = dict(zip(ONE_CLASS.answers.workers[::-1], [0.3, 2.5] * 6, strict=True))
    curve = compare(ONE_CLASS, method, replace(SETTINGS, prices=prices, budget=40.0))
    assert curve["budget"].tolist() == pytest.approx(np.arange(0, 44, 4))
    assert (curve["budget"] - curve["cost"]).between(-1e-9, 0.3).all()


def test_the_default_buys_from_the_cheaper_of_equal_workers():
    trial = recorded_trial(ONE_CLASS, SETTINGS)
    *_, (_, bought) = follow_run("default", trial, replace(SETTINGS, prices=[1, 5] * 6))
    assert np.mean(bought.worker % 2 == 0) > 0.9


@pytest.mark.parametrize("prices", [[1, 2], [-1] * 12, {"nobody": 1}])
def test_prices_must_cover_the_workers(prices):
    with pytest.raises(InputError, match="prices"):
        compare(ONE_CLASS, "margin", replace(SETTINGS, prices=prices))


@pytest.mark.parametrize(
    ("method", "votes"), [("one-answer", 1), ("three-votes", 3), ("margin", 1)]
)
def test_a_plain_plan_gives_each_question_its_number_of_answers(method, votes):
    trial = recorded_trial(replace(ONE_CLASS, declined=None), SETTINGS)
    *_, (_, bought) = follow_run(method, trial, replace(SETTINGS, batch_size=7))
    assert set(np.bincount(bought.task)) - {0} == {votes}


def test_the_constant_guess_of_single_label_work_is_one_class():
    floor, ceiling = compare_references(ONE_CLASS, "default", SETTINGS)["micro_f1"]
    trial = recorded_trial(ONE_CLASS, SETTINGS)
    assert floor == np.mean(trial.test_labels == np.bincount(trial.crowd.answers.value).argmax())
    assert ceiling > floor + 0.2


class Contrary:
    """One worker who is always right, and one who declines."""

    n_workers, available = 2, None

    def __init__(self, features, labels, random_state):
        self.labels = labels

    def answer(self, task, label, worker):
        return np.where(worker == 0, self.labels[task, label], -1)


@pytest.mark.parametrize("named", [Contrary, f"{__name__}:Contrary"])
def test_a_crowd_of_ones_own_answers_about_the_right_tasks(named):
    data = make_multilabel(300, random_state=0)
    settings = replace(SETTINGS, crowd=named, initial_share=0.025)
    assert set(make_trial(data, settings).answers.worker) == {0}
    assert compare(data, "MAC", settings)["answer_accuracy"].iloc[-1] == 1


@pytest.mark.parametrize(("named", "cause"), [("math:pi", "function"), ("numpy:allclose", "needs")])
def test_what_is_no_crowd_is_refused(named, cause):
    data = make_multilabel(40, n_features=3, n_labels=3, random_state=0)
    with pytest.raises(InputError, match=cause):
        make_trial(data, replace(SETTINGS, crowd=named))


@pytest.mark.parametrize("multilabel", [False, True])
def test_the_scores_are_scikit_learns(multilabel):
    rng = np.random.default_rng(0)
    names = Answers.empty(50, 1, **{"labels" if multilabel else "classes": 3})
    truth, chosen = rng.integers(names.n_classes, size=(2, 50, names.n_labels))
    expected = {
        "accuracy": metrics.accuracy_score(truth, chosen),
        "micro_f1": metrics.f1_score(truth, chosen, average="micro"),
        "macro_f1": metrics.f1_score(truth, chosen, average="macro"),
        "hamming_loss": metrics.hamming_loss(truth, chosen),
    }
    unknown = np.vstack([truth, truth * 0 - 1]), np.vstack([chosen, chosen])
    assert label_scores(*unknown, names) == pytest.approx(expected)


def test_the_answers_to_match_are_read_between_the_points():
    scores = {"quick": [0, 0.8, 0.9], "slow": [0, 0.4, 0.6]}
    curves = pd.concat(
        pd.DataFrame({"queries": [0, 100, 200], "score": np.add(own, shift)}).assign(
            method=name, repeat=repeat
        )
        for name, own in scores.items()
        for repeat, shift in enumerate([-0.01, 0.01])
    )
    needed = answers_to_match(curves, "score")
    assert needed.to_numpy() == pytest.approx(np.array([[200, 75], [np.inf, 200]]))
    assert paired_leads(curves, "quick", "score").loc["slow"].tolist() == pytest.approx([0.3] * 3)
