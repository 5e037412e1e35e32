import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from macbook import InputError
from macbook.aggregation import DawidSkene, OrdinalModel
from macbook.aggregation.ordinal.raters import Raters
from macbook.aggregation.ordinal.scale import looks_like_scale
from macbook.answers import Answers
from macbook.crowds import simulate_awkward
from macbook.crowds.ratings import plant_raters
from macbook.datasets import load_ratings
from macbook.io import read_answers

pytestmark = pytest.mark.filterwarnings("error")

CASES = Path(__file__).parents[1] / "cases" / "crowds"
RATERS = Raters(
    bias=np.array([0.3, -0.2]),
    log_noise=np.log([0.5, 0.9]),
    guesses=np.array([[0.02, 0.01, 0.05, 0.02], [0.1, 0.1, 0.1, 0.1]]),
    edges=np.array([-0.5, 0.4, 1.6, 2.5, 3.5]),
    usual_noise=0.0,
    usual_guesses=np.full(4, 0.01),
    bias_variance=1.0,
    noise_variance=1.0,
)
WORKER, GRADE = np.indices((2, 4)).reshape(2, -1)
VALUES = np.array([-0.3, 1.1, 2.9])


def test_the_likelihood_is_the_area_under_the_raters_normal_curve():
    ours = RATERS.likelihood(WORKER, GRADE, VALUES)
    np.testing.assert_allclose(ours.reshape(2, 4, 3).sum(axis=1), 1)
    area = integrate.quad(stats.norm(1.1 + 0.3, 0.5).pdf, 0.4, 1.6)[0]
    assert ours[1, 1] == pytest.approx(0.9 * area + 0.01)


def test_the_slopes_match_finite_differences():
    slopes, step = RATERS.slopes(WORKER, GRADE, VALUES), 1e-6

    def change(**moved):
        before, after = (
            r.likelihood(WORKER, GRADE, VALUES) for r in (RATERS, replace(RATERS, **moved))
        )
        return (after - before) / step

    np.testing.assert_allclose(slopes[0], change(bias=RATERS.bias + step), atol=1e-5)
    np.testing.assert_allclose(slopes[1], change(log_noise=RATERS.log_noise + step), atol=1e-5)
    for edge in (1, 2, 3):
        expected = slopes[2] * (edge == GRADE)[:, None] + slopes[3] * (edge == GRADE + 1)[:, None]
        moved = RATERS.edges + step * (np.arange(5) == edge)
        np.testing.assert_allclose(expected, change(edges=moved), atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_it_recovers_planted_biases_precisions_and_values(seed):
    crowd = plant_raters(n_tasks=1500, per_task=5, seed=seed)
    model = OrdinalModel().fit(crowd.answers)
    shift = np.mean(model.leniency_ - crowd.bias)
    assert abs(shift) < 0.3 and np.abs(model.leniency_ - shift - crowd.bias).mean() < 0.06
    ratio = np.log(model.precision_ / crowd.precision)
    assert np.corrcoef(np.log(model.precision_), np.log(crowd.precision))[0, 1] > 0.9
    assert abs(np.median(ratio)) < 0.25
    table = model.labels_table()
    assert crowd.gold.between(table["expected_low"], table["expected_high"]).mean() > 0.88
    assert model.bounds_[-1] > model.bounds_[1] > model.bounds_[0]


def test_with_lenient_and_harsh_raters_it_beats_the_mean_and_dawid_skene():
    scores = []
    for seed in range(20, 25):
        crowd = simulate_awkward("leniency", seed=seed)
        mean = crowd.answers.to_frame().groupby("task")["label"].mean().round()
        labels = [model.fit_predict(crowd.answers) for model in (OrdinalModel(), DawidSkene())]
        scores.append([np.mean(each == crowd.gold) for each in (*labels, mean)])
    ours, dawid_skene, mean = np.mean(scores, axis=0)
    assert ours >= dawid_skene and ours > mean + 0.05


@pytest.mark.parametrize(("case", "least"), [("off_by_one", 0.68), ("ordinal_bias", 0.83)])
def test_the_crowds_that_fooled_unordered_models(case, least):
    gold = pd.read_csv(CASES / case / "gold.csv", index_col=0, dtype=str).iloc[:, 0]
    labels = OrdinalModel().fit_predict(CASES / case / "answers.csv")
    assert np.mean(labels[gold.index] == gold) >= least
    assert looks_like_scale(read_answers(CASES / case / "answers.csv"))


@pytest.mark.parametrize("kind", ["ordinary", "hard_tasks", "routing", "constant"])
def test_numbered_classes_are_no_scale(kind):
    assert not looks_like_scale(simulate_awkward(kind).answers)


TABLE = plant_raters(n_tasks=200).answers.to_frame()
WORDS = ["awful", "poor", "fair", "good", "superb"]


@pytest.mark.parametrize(
    ("grades", "classes", "unit"),
    [
        (WORDS, WORDS, 1),
        (["-10", "-5", "0", "5", "10"], None, 5),
        (["0,5", "1", "1,5", "2", "2,5"], None, 0.5),
        ([0.1, 0.2, 0.3, 0.4, 0.5], [0.5, 0.4, 0.3, 0.2, 0.1], 0.1),
    ],
)
def test_the_spelling_of_the_scale_does_not_matter(grades, classes, unit):
    plain = OrdinalModel().fit(TABLE)
    respelt = TABLE.assign(label=[grades[grade - 1] for grade in TABLE["label"]])
    model = OrdinalModel(classes).fit(respelt.sample(frac=1, random_state=0))
    assert model.predict().tolist() == [grades[grade - 1] for grade in plain.predict()]
    np.testing.assert_allclose(model.leniency_, unit * plain.leniency_, atol=1e-6)
    np.testing.assert_allclose(model.precision_, plain.precision_ / unit**2, rtol=1e-5)


def test_names_in_no_stated_order_are_refused():
    named = TABLE.assign(label=[WORDS[grade - 1] for grade in TABLE["label"]])
    with pytest.raises(InputError, match="lowest to highest"):
        OrdinalModel().fit(named)
    with pytest.raises(InputError, match="no place of its own to 'superb'"):
        OrdinalModel(WORDS[:-1]).fit(named)


def test_it_keeps_the_aggregators_interface():
    model = OrdinalModel().fit(TABLE[:500], gold={0: 5})
    assert model.labels_table().loc[0, ["label", "expected_low"]].tolist() == [5, 5]
    model = pickle.loads(pickle.dumps(model)).partial_fit(TABLE[500:])
    fresh = clone(model).fit(TABLE, gold={0: 5})
    np.testing.assert_allclose(model.posterior_, fresh.posterior_, atol=1e-9)
    np.testing.assert_allclose(model.predict_proba(TABLE)[1:], model.posterior_[1:], atol=1e-9)
    np.testing.assert_allclose(model.confusion(0).sum(axis=2), 1)
    np.testing.assert_allclose(model.confusion_.diagonal(0, 1, 2), model.fits_[0].recall)
    new = pd.DataFrame({"task": -1, "worker": [98, 99], "label": [4, 4]})
    assert model.predict(new).tolist() == [4]
    with pytest.warns(ConvergenceWarning):
        OrdinalModel(max_iter=1).fit(TABLE)


@pytest.mark.parametrize(
    "rows",
    [
        [],
        [(0, 0, 3)],
        [(task, 0, task % 3) for task in range(9)],
        [(task, worker, 2) for task in range(60) for worker in range(6)],
        [(0, worker, worker % 4) for worker in range(9)],
        [(task, task, 100 * (task % 2)) for task in range(8)],
    ],
)
def test_it_stays_finite(rows):
    table = pd.DataFrame(rows, columns=["task", "worker", "label"])
    model = OrdinalModel().fit(table if rows else Answers.empty(2, 2, classes=3))
    np.testing.assert_allclose(model.posterior_.sum(axis=1), 1)
    assert np.isfinite(model.workers_table().iloc[:, 1:]).all(axis=None)


def test_a_rating_for_each_label():
    crowd = plant_raters(n_tasks=900)
    rows = crowd.answers.to_frame().rename(columns={"label": "answer"})
    rows = rows.assign(task=rows["task"] // 3, label=np.array([*"abc"])[rows["task"] % 3])
    model = OrdinalModel().fit(rows, pd.DataFrame({"b": [5]}, [0]))
    assert model.posterior_.shape == (300, 3, 5) and model.predict().loc[0, "b"] == 5
    assert np.mean(model.predict().to_numpy().ravel() == crowd.gold) > 0.65
    table = model.labels_table()
    assert list(table)[:4] == ["task", "label", "answer", "confidence"]
    assert table["answer"].tolist() == model.predict().to_numpy().ravel().tolist()
    assert np.corrcoef(table["expected"], crowd.values)[0, 1] > 0.9
    assert read_answers(model.answers_.to_frame(), ratings=True).counts().tolist() == (
        model.answers_.counts().tolist()
    )


def test_unanimous_grades_stand_where_most_ratings_are_zero():
    answers = load_ratings("brighter").answers
    votes, model = answers.counts(), OrdinalModel().fit(answers)
    is_unanimous = votes.max(axis=2) == votes.sum(axis=2)
    is_changed = model.posterior_.argmax(axis=2) != votes.argmax(axis=2)
    assert (is_changed & is_unanimous).sum(axis=0).max() <= 0.01 * is_unanimous.sum(axis=0).min()
