"""Every estimator takes data as people hold it. To test your own model, add it to MODELS."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from macbook import Answers, InputError, InputWarning, models
from macbook.io import join_features, read_answers
from macbook.models import CommunityMAC, CrowdClassifier, KernelFeatures, LabelCode, VoteClassifier

pytestmark = pytest.mark.filterwarnings("error::macbook.InputWarning")

MODELS = [CommunityMAC(), CrowdClassifier(), VoteClassifier(), models.Learner()]
RNG = np.random.default_rng(0)
# As text these sort as img0, img1, img10, ..., which is not the order of the rows.
IDS = [f"img{number}" for number in range(60)]
TRUTH = pd.DataFrame(RNG.integers(0, 2, (60, 2)), IDS, ["sea", "sun"])
X = pd.DataFrame(4 * TRUTH.to_numpy() - 2 + RNG.normal(0, 0.2, (60, 2)), IDS, ["blue", "yellow"])
GOLD = TRUTH.iloc[:12]


def answers_on(truth):
    """Three flawless workers answer every question."""
    rows = truth.rename_axis(index="task", columns="label").stack().rename("answer").reset_index()
    return pd.concat([rows.assign(worker=name) for name in ("ann", "bob", "cy")], ignore_index=True)


def as_sets(table):
    ticked = table["label"].where(table["answer"] == 1).groupby([table["task"], table["worker"]])
    return ticked.agg(lambda labels: list(labels.dropna())).rename("labels").reset_index()


TABLE = answers_on(TRUTH)


@pytest.fixture(params=MODELS, ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param)


def beliefs(model):
    return pd.DataFrame(model.posterior_, model.answers_.tasks, model.answers_.labels)


def test_every_model_is_listed():
    exported = [getattr(models, name) for name in models.__all__]
    assert {kind for kind in exported if hasattr(kind, "predict")} == set(map(type, MODELS))


def test_the_defaults_need_no_gold(model):
    predicted = model.fit(X, TABLE).predict(X)
    assert type(predicted) is type(model.predict_proba(X)) is np.ndarray
    assert_array_equal(predicted, TRUTH)


@pytest.mark.parametrize("ids_in_a_column", [False, True])
def test_features_and_gold_are_matched_by_name(model, ids_in_a_column):
    answers = read_answers(TABLE)
    aligned = X.loc[answers.tasks].to_numpy(), GOLD.reindex(answers.tasks).to_numpy()
    stated = answers.reindex(tasks=answers.tasks, labels=answers.labels)
    expected = clone(model).fit(aligned[0], stated, aligned[1]).posterior_
    features, gold = X.sample(frac=1, random_state=0), GOLD.iloc[::-1, ::-1]
    if ids_in_a_column:
        features, gold = (table.rename_axis("task").reset_index() for table in (features, gold))
    assert_allclose(model.fit(features, answers, gold).posterior_, expected, atol=1e-6)
    assert_array_equal(model.predict(features), TRUTH.sample(frac=1, random_state=0))


def test_tasks_with_only_features_join_the_pool_and_may_have_gold(model):
    model.fit(X, answers_on(TRUTH.iloc[20:]), GOLD)
    assert model.answers_.tasks[40:].tolist() == IDS[:20]
    assert_array_equal(beliefs(model).loc[IDS] > 0.5, TRUTH)
    assert len(model.partial_fit(answers_on(TRUTH.iloc[15:16])).answers_) == 41 * 6


def test_a_files_ids_meet_a_dataframes_numbers(model, tmp_path):
    truth, features = (table.set_axis(range(100, 160)) for table in (TRUTH, X))
    answers_on(truth.iloc[:55]).to_csv(tmp_path / "answers.csv", index=False)
    model.fit(features.iloc[::-1], tmp_path / "answers.csv", truth.iloc[:12])
    model.partial_fit(answers_on(truth.iloc[55:]))
    assert model.answers_.n_tasks == 60
    assert_array_equal(beliefs(model).rename(index=int).sort_index() > 0.5, truth)


@pytest.mark.parametrize(
    ("features", "gold", "message"),
    [
        (X.drop(["img7", "img8"]), None, "no task 'img7', 'img8' in the features"),
        (pd.concat([X, X.loc[["img7"]]]), None, "task 'img7' is listed twice"),
        (X.mask(X.at["img7", "blue"] == X), None, r"\['img7', 'blue'\] is nan"),
        (X, GOLD.rename(index={"img7": "pic7"}), "task 'pic7'"),
        (X.to_numpy()[1:], None, "59 rows of features for 60 tasks"),
    ],
)
def test_what_cannot_be_matched_is_named(model, features, gold, message):
    with pytest.raises(InputError, match=message):
        model.fit(features, TABLE, gold)


@pytest.mark.parametrize("bare", [X.to_numpy(), X.reset_index(drop=True)])
@pytest.mark.parametrize("read", [read_answers, Answers.from_frame, pd.DataFrame])
def test_rows_without_names_get_a_warning(model, bare, read):
    with pytest.warns(InputWarning, match="rows of the features .* 'img0', 'img1'") as caught:
        model.fit(bare, read(TABLE))
    assert [warning.filename for warning in caught] == [__file__]


def test_rows_whose_order_is_stated_get_none(model):
    answers = read_answers(TABLE)
    assert_array_equal(model.fit(X.to_numpy(), answers.reindex(tasks=IDS)).predict(X), TRUTH)
    assert_array_equal(model.fit(*join_features(answers, X)[::-1]).predict(X), TRUTH)


def test_gold_without_names_follows_the_features(model):
    gold = GOLD.reindex(IDS).to_numpy()
    with pytest.warns(InputWarning, match="order of the features"):
        model.fit(X, read_answers(TABLE).reindex(labels=["sea", "sun"]), gold)
    assert_array_equal(beliefs(model).loc[GOLD.index], GOLD)


def test_answers_come_in_every_form(model, tmp_path):
    truth, features = TRUTH.reset_index(drop=True), X.to_numpy()
    table = answers_on(truth)
    table.to_csv(tmp_path / "answers.csv", index=False)
    cube = np.repeat(truth.to_numpy()[:, None], 3, axis=1)
    expected = clone(model).fit(features, read_answers(table)).posterior_
    for form in (table, [table[:9], table[9:]], as_sets(table), tmp_path / "answers.csv", cube):
        assert_allclose(model.fit(features, form).posterior_, expected)


def test_a_later_set_says_no_to_the_labels_it_leaves_out(model):
    late = pd.DataFrame({"task": ["img3"], "worker": ["dee"], "labels": [["sun"]]})
    added = model.fit(X, TABLE).partial_fit(late).answers_.to_frame()[len(TABLE) :]
    assert added.to_numpy().tolist() == [["img3", "dee", "sea", 0], ["img3", "dee", "sun", 1]]


def test_repeats_count_once_and_conflicts_not_at_all(model):
    expected = clone(model).fit(X, TABLE).posterior_
    assert_array_equal(model.fit(X, pd.concat([TABLE, TABLE[:20]])).posterior_, expected)
    assert_array_equal(model.partial_fit(TABLE[:50]).posterior_, expected)
    assert len(model.answers_) == len(TABLE)
    with pytest.warns(UserWarning):
        model.fit(X, pd.concat([TABLE, TABLE[:1].assign(answer=1 - TABLE["answer"][0])]))
    assert len(model.answers_) == len(TABLE) - 1


@pytest.mark.parametrize("estimator", [*MODELS, KernelFeatures(5), LabelCode(3)], ids=repr)
@pytest.mark.parametrize("columns", [["blue", "yellow"], [0, 1]])
def test_new_features_are_matched_by_column(estimator, columns):
    features = X.set_axis(columns, axis=1)
    fitted = clone(estimator).fit(features, TABLE if estimator in MODELS else TRUTH)
    fitted = pickle.loads(pickle.dumps(fitted))
    apply = fitted.predict_proba if estimator in MODELS else fitted.transform
    assert_allclose(apply(features[columns[::-1]]), apply(features.to_numpy()))
    with pytest.raises(InputError, match=f"no column {columns[1]!r}"):
        apply(features.rename(columns={columns[1]: "red"}))


def test_a_label_code_matches_its_labels_by_index():
    assert_array_equal(LabelCode(3).fit_transform(X, TRUTH.iloc[::-1]), 2 * TRUTH - 1)


@pytest.mark.parametrize("kind", [CrowdClassifier, VoteClassifier])
def test_a_little_gold_gives_a_smaller_code(kind):
    with pytest.warns(InputWarning, match="k is 10, but .* number 4"):
        fitted = kind().fit(X, TABLE, GOLD[:4])
    assert_array_equal(fitted.coef_, kind(n_neighbors=4).fit(X, TABLE, GOLD[:4]).coef_)
