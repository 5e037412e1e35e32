import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from macbook.answers import Answers
from macbook.crowds import simulate_crowd
from macbook.datasets import make_multilabel
from macbook.errors import InputError
from macbook.experiments import Settings, compare
from macbook.models import CommunityMAC
from macbook.models.cmac import PARTS

DATA = make_multilabel(400, n_features=6, n_labels=3, random_state=1000)
FEATURES, UNSEEN = np.split(DATA.features, [250])
TRUTH, UNSEEN_TRUTH = np.split(DATA.labels, [250])
GOLD = np.where(np.arange(250)[:, None] < 25, TRUTH, np.nan)
NOBODY = Answers.empty(250, 6, labels=3)


def ask(kind, per_question=2):
    crowd = simulate_crowd(FEATURES, TRUTH, kind, n_workers=6, random_state=1000)
    who = np.random.default_rng(0).random((250, 3, 6)).argsort(axis=2)[..., :per_question]
    task, label, _ = np.indices(who.shape).reshape(3, -1)
    value = crowd.answer(task, label, who.ravel())
    return NOBODY.with_rows(task=task, worker=who.ravel(), label=label, value=value), crowd


def small(**options):
    return CommunityMAC(30, **options)


ANSWERS, _ = ask("paper")


@pytest.fixture(scope="module")
def model():
    return small().fit(FEATURES, ANSWERS, GOLD)


@pytest.mark.parametrize("kind", ["missers", "overtickers", "spammers", "adversaries"])
def test_without_gold_it_beats_the_vote_and_knows_its_error(kind):
    answers, _ = ask(kind)
    posterior = small().fit(FEATURES, answers).posterior_
    no, yes = answers.counts().transpose(2, 0, 1)
    error = np.mean((posterior > 0.5) != TRUTH)
    assert error < 0.7 * np.where(yes == no, 0.5, (yes > no) != TRUTH).mean()
    assert 0.5 < np.minimum(posterior, 1 - posterior).mean() / error < 2
    assert posterior.mean() == pytest.approx(TRUTH.mean(), abs=0.07)


def test_from_a_cold_start_it_does_not_explain_the_positives_away():
    settings = Settings(
        queries=900,
        every=900,
        batch_size=50,
        repeats=1,
        seed=1000,
        initial_share=0,
        crowd="missers",
    )
    assert compare(DATA, "CMAC", settings)["micro_f1"].iloc[-1] > 0.65


def test_the_summary_exposes_an_adversary():
    answers, crowd = ask("adversaries", 3)
    summary = small().fit(FEATURES, answers).workers_table().set_index("worker")
    task, label = np.indices(TRUTH.shape)
    accuracy = [crowd.true_expertise(task, label, worker).mean() for worker in range(6)]
    np.testing.assert_allclose(summary["accuracy"], accuracy, atol=0.07)
    assert list(summary["accuracy"] < 0.5) == list(crowd.kind == "adversary")
    assert summary["answers"].sum() == len(answers)


def test_gold_is_kept_and_predictions_are_calibrated(model):
    np.testing.assert_array_equal(model.posterior_[:25], TRUTH[:25])
    probability = model.predict_proba(UNSEEN)
    brier = np.mean((probability - UNSEEN_TRUTH) ** 2)
    assert brier < 0.6 * UNSEEN_TRUTH.var()
    assert np.mean(probability * (1 - probability)) == pytest.approx(brier, rel=0.3)


def test_a_prediction_does_not_depend_on_the_other_rows(model):
    np.testing.assert_allclose(
        model.predict_proba(UNSEEN[:1]), model.predict_proba(UNSEEN)[:1], atol=1e-4
    )


def test_learning_bit_by_bit_ends_near_the_full_fit(model):
    order = np.random.default_rng(0).permutation(len(ANSWERS))
    online = small().fit(FEATURES, NOBODY, GOLD)
    for rows in np.array_split(order, 150):
        online.partial_fit(ANSWERS.take(rows))
    assert np.abs(online.posterior_ - model.posterior_).mean() < 0.02


def test_row_order_and_feature_units_do_not_matter(model):
    shuffled = ANSWERS.take(np.random.default_rng(0).permutation(len(ANSWERS)))
    again = small().fit(FEATURES * np.logspace(-3, 4, 6) + 5, shuffled, GOLD)
    np.testing.assert_allclose(again.posterior_, model.posterior_, atol=2e-3)


def test_one_answer_moves_its_label_as_bayes_rule_says():
    model = small().fit(FEATURES, ANSWERS.take(ANSWERS.task < 100), GOLD)
    task = 100 + np.abs(model.posterior_[100:, 1] - 0.5).argmin()
    before, says_yes = model.posterior_[task, 1], model.confusion(task, 1)[2, :, 1]
    model.partial_fit(NOBODY.with_rows(task=[task], worker=[2], label=[1], value=[1]))
    expected = before * says_yes[1] / (says_yes @ [1 - before, before])
    assert model.posterior_[task, 1] == pytest.approx(expected, abs=1e-4)


def test_a_newcomer_can_answer(model):
    model = pickle.loads(pickle.dumps(model))
    row = pd.DataFrame({"task": [30], "worker": [99], "label": [0], "answer": [1]})
    model.partial_fit(Answers.from_frame(row))
    assert model.workers_table().set_index("worker").loc[99, "answers"] == 1
    assert 0.5 < model.expertise(31, 0)[-1] < 1


@pytest.mark.parametrize(
    "features", [np.arange(5.0)[:, None], np.ones((5, 2)), np.ones((1, 2))], ids=str
)
@pytest.mark.parametrize("n_labels", [1, 3])
def test_starts_from_nothing(features, n_labels):
    nobody = Answers.empty(len(features), 2, labels=n_labels)
    model = CommunityMAC().fit(features, nobody)
    np.testing.assert_allclose(model.posterior_, 0.5)
    assert model.workers_table().set_index("worker")["accuracy"].between(0.6, 0.9).all()
    model.partial_fit(nobody.with_rows(task=[0], worker=[1], label=[0], value=[1]))
    assert 0.5 < model.predict_proba(features)[0, 0] < model.posterior_[0, 0] < 1


@pytest.mark.parametrize("part", PARTS)
def test_every_part_can_be_switched_off(model, part):
    lesser = small(without=[part]).fit(FEATURES, ANSWERS, GOLD)
    outputs = [np.append(m.predict_proba(UNSEEN), m.threshold_) for m in (lesser, model)]
    assert not np.array_equal(*outputs)
    assert np.mean(lesser.predict(UNSEEN) == UNSEEN_TRUTH) > 0.8


def test_follows_scikit_learn(model):
    fresh = clone(model)
    with pytest.raises(NotFittedError):
        fresh.predict(UNSEEN)
    with pytest.warns(ConvergenceWarning):
        fresh.set_params(max_iter=1).fit(FEATURES, ANSWERS)


@pytest.mark.parametrize(
    ("options", "features", "answers", "cause"),
    [
        ({}, FEATURES[:9], ANSWERS, "9 rows"),
        ({}, FEATURES * np.nan, ANSWERS, "nan"),
        ({"without": ["wings"]}, FEATURES, ANSWERS, "wings"),
        ({"max_iter": 0}, FEATURES, ANSWERS, "max_iter"),
    ],
)
def test_refuses_bad_input(options, features, answers, cause):
    with pytest.raises(InputError, match=cause):
        small(**options).fit(features, answers)
