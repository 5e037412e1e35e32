"""What every aggregator promises."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from macbook import aggregation
from macbook.aggregation import BCC, Aggregator, CommunityBCC, OrdinalModel
from macbook.answers import Answers
from macbook.crowds.planted import plant_communities
from macbook.errors import InputError

EXPORTED = [getattr(aggregation, name) for name in aggregation.__all__]
EXPORTED = [kind for kind in EXPORTED if issubclass(kind, Aggregator)]
# These classes have no order, so the ordinal model has tests of its own.
MODELS = [
    *(kind() for kind in EXPORTED if kind not in (Aggregator, OrdinalModel)),
    BCC(inference="variational"),
    CommunityBCC(2, inference="variational"),
]
ITERATIVE = [model for model in MODELS if "max_iter" in model.get_params()]
CROWD = plant_communities(2, n_workers=12, n_tasks=90, answers_per_task=7, n_classes=3)
CLASSES = np.array(["cat", "dog", "emu"])
TABLE = pd.DataFrame(
    {
        "task": [f"t{task:02}" for task in CROWD.answers.task],
        "worker": [f"w{worker:02}" for worker in CROWD.answers.worker],
        "label": CLASSES[CROWD.answers.value],
    }
)

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=MODELS, ids=repr)
def model(request):
    return clone(request.param)


def table_of(*rows):
    return pd.DataFrame(rows, columns=["task", "worker", "label"])


def multilabel():
    crowds = {name: plant_communities(1, 6, 40, 5, 2, seed) for seed, name in enumerate("ab")}
    parts = [
        crowd.answers.to_frame().rename(columns={"label": "answer"}).assign(label=name)
        for name, crowd in crowds.items()
    ]
    truth = pd.DataFrame({name: crowd.truth for name, crowd in crowds.items()})
    return pd.concat(parts, ignore_index=True), truth


def test_recovers_the_truth_under_its_own_names(model):
    predicted = model.fit_predict(TABLE)
    assert (predicted.to_numpy() == CLASSES[CROWD.truth]).mean() > 0.8
    probabilities = model.predict_proba()
    assert probabilities.columns.tolist() == CLASSES.tolist()
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert np.array_equal(probabilities, model.posterior_)


def test_tables_and_expertise(model):
    labels, workers = model.fit(TABLE).labels_table(), model.workers_table()
    assert list(labels) == ["task", "label", "confidence", "p_cat", "p_dog", "p_emu", "tie"]
    assert labels["label"].tolist() == model.predict().tolist()
    assert list(workers)[:3] == ["worker", "answers", "accuracy"]
    assert workers["answers"].tolist() == TABLE.groupby("worker").size().tolist()
    for skill in (workers["accuracy"].to_numpy(), model.expertise(0, 0)):
        assert skill[CROWD.community == 0].mean() > skill[CROWD.community == 1].mean() + 0.1
    assert np.allclose(model.confusion(0, 0).sum(axis=2), np.ones((12, 3)))


def test_reads_a_file(model, tmp_path):
    TABLE.to_csv(tmp_path / "answers.csv", index=False, sep=";")
    from_file = clone(model).fit(tmp_path / "answers.csv")
    assert np.allclose(from_file.posterior_, model.fit(TABLE).posterior_)


def test_row_order_and_spelling_do_not_matter(model):
    rng = np.random.default_rng(0)
    names = {
        column: dict(zip(old, rng.permutation(old), strict=True))
        for column in TABLE
        for old in [np.unique(TABLE[column])]
    }
    renamed = pd.DataFrame({column: TABLE[column].map(names[column]) for column in TABLE})
    first = clone(model).fit(TABLE).predict_proba()
    second = model.fit(renamed.sample(frac=1, random_state=0)).predict_proba()
    first = first.rename(index=names["task"], columns=names["label"])
    assert np.allclose(first, second.loc[first.index, first.columns], atol=1e-5)


def test_gold_is_clamped(model):
    wrong = CLASSES[(CROWD.truth[0] + 1) % 3]
    assert model.fit(TABLE, gold={"t00": wrong}).predict_proba().loc["t00", wrong] == 1
    model.partial_fit(table_of(("t01", "new", "cat")), gold={"t01": "emu"})
    assert model.predict_proba().loc["t00", wrong] == model.predict_proba().loc["t01", "emu"] == 1


def test_warm_start_ends_near_a_fresh_fit(model):
    fresh = clone(model).fit(TABLE).predict_proba()
    late = (TABLE["task"] >= "t80") | (TABLE["worker"] == "w03")
    model.partial_fit(TABLE[~late]).partial_fit(TABLE[late])
    assert np.abs(model.predict_proba().loc[fresh.index] - fresh).mean(axis=None) < 0.01
    assert len(model.partial_fit(TABLE[late]).answers_) == len(TABLE), "repeats count once"


def test_grows_from_no_answers_and_meets_a_new_class(model):
    model.fit(Answers.empty(["t00"], ["w00"], classes=["cat", "dog"]))
    assert np.allclose(model.posterior_, 0.5)
    predicted = model.partial_fit(TABLE).predict().sort_index()
    assert (predicted.to_numpy() == CLASSES[CROWD.truth]).mean() > 0.8


@pytest.mark.parametrize("row", [("1", 1, "a"), (1, "1", "a"), (2, 1, "A")])
def test_an_old_name_written_anew_is_refused(model, row):
    model.fit(table_of((1, 1, "a"), (2, 2, "b")))
    with pytest.raises(InputError, match="differs from an earlier name"):
        model.partial_fit(table_of(row))
    assert len(model.answers_) == 2


def test_silent_tasks_and_workers_change_nothing(model):
    answers = CROWD.answers
    padded = clone(model).fit(answers.reindex(tasks=range(200), workers=range(30)))
    assert np.allclose(padded.posterior_[:90], model.fit(answers).posterior_, atol=0.02)
    assert np.isfinite(padded.workers_table()["accuracy"]).all()


def test_judges_new_tasks_from_unseen_workers(model):
    before = model.fit(TABLE).posterior_.copy()
    new = table_of(("x", "stranger", "emu"), ("x", "other", "emu"), ("y", "stranger", "dog"))
    assert model.predict(new).to_dict() == {"x": "emu", "y": "dog"}
    assert np.array_equal(model.posterior_, before)
    with pytest.raises(InputError, match="never saw"):
        model.predict(table_of(("x", "w00", "yak")))


def test_flags_ties(model):
    rows = [(1, "u", "a"), (1, "v", "b"), (2, "u", "a"), (2, "v", "a"), (3, "u", "b")]
    model.fit(table_of(*rows, (3, "v", "b")))
    assert model.ties_.tolist() == model.labels_table()["tie"].tolist() == [True, False, False]


DEGENERATE = {
    "one answer": [(0, 0, "a")],
    "one answer a task": [(task, task % 4, "ab"[task % 3 % 2]) for task in range(24)],
    "one worker": [(task, 0, "abc"[task % 3]) for task in range(9)],
    "one class": [(task, worker, "a") for task in range(5) for worker in range(3)],
    "no overlap": [(task, task, "ab"[task % 2]) for task in range(8)],
    "one task": [(0, worker, "aab"[worker % 3]) for worker in range(9)],
}


@pytest.mark.parametrize("case", DEGENERATE)
def test_stays_finite(model, case):
    model.fit(table_of(*DEGENERATE[case]))
    assert np.allclose(model.posterior_.sum(axis=1), 1)
    assert model.workers_table()["accuracy"].between(0, 1 + 1e-9).all()
    assert np.isfinite(getattr(model, "log_evidence_", 0.0))


def test_multilabel(model):
    table, truth = multilabel()
    predicted = model.fit_predict(table, gold=1 - truth[:1])
    assert model.posterior_.shape == model.ties_.shape == (40, 2)
    assert (predicted.to_numpy() == truth.to_numpy()).mean() > 0.85
    assert model.posterior_[0].tolist() == (1 - truth.loc[0]).tolist()
    labels = model.labels_table()
    assert list(labels) == ["task", "label", "answer", "probability", "tie"]
    assert labels.pivot(index="task", columns="label", values="answer").equals(predicted)
    assert model.workers_table()["answers"].sum() == len(table)
    model.partial_fit(table[:5].assign(label="c"))
    assert model.posterior_.shape == (40, 3)
    assert model.expertise(0, 2).shape == (6,)


def test_clone_and_pickle(model):
    with pytest.raises(NotFittedError):
        model.predict()
    copy = pickle.loads(pickle.dumps(model.fit(TABLE)))
    assert np.array_equal(clone(model).fit(TABLE).posterior_, model.posterior_)
    more = table_of(("t00", "new", "cat"))
    assert np.array_equal(copy.partial_fit(more).posterior_, model.partial_fit(more).posterior_)


def test_refuses_free_text_as_classes(model):
    rows = np.arange(30_000)
    answers = Answers.empty(len(rows), 50, classes=len(rows))
    with pytest.raises(InputError, match="limit"):
        model.fit(answers.with_rows(task=rows, worker=rows % 50, label=0 * rows, value=rows))


@pytest.mark.parametrize("model", ITERATIVE, ids=repr)
def test_warns_when_stopped_short(model):
    with pytest.warns(ConvergenceWarning):
        assert not clone(model).set_params(max_iter=1).fit(TABLE).converged_
