"""Models inside scikit-learn's tools, and on texts."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from macbook import InputError
from macbook.datasets import TextFeatures, text_features
from macbook.models import CommunityMAC, CrowdClassifier, Learner

pytestmark = pytest.mark.filterwarnings("error::macbook.InputWarning")

CASE = Path(__file__).parents[1] / "cases/results/pipeline_misaligns"
ANSWERS, X = pd.read_csv(CASE / "answers.csv"), pd.read_csv(CASE / "X.csv", index_col="task")
Y = X.pop("y")
WIDE = ANSWERS.pivot(index="task", columns="worker", values="label").reindex(X.index)
WORKERS_RIGHT = (ANSWERS["label"] == ANSWERS["task"].map(Y)).mean()


def scaled(model):
    return make_pipeline(StandardScaler(), model)


@pytest.mark.parametrize("model", [Learner(), scaled(Learner()), scaled(scaled(CommunityMAC()))])
@pytest.mark.parametrize("answers", [ANSWERS, ANSWERS[ANSWERS["task"] < 80], WIDE])
def test_a_pipeline_keeps_each_row_with_its_task(model, answers):
    assert (model.fit(X, answers).predict(X) == Y).mean() > 0.98
    assert model.score(X, Y.sort_index()) > 0.98
    assert model.classes_.tolist() == ["c0", "c1"]


def test_the_papers_model_keeps_its_rows_too():
    answers = ANSWERS.assign(answer=ANSWERS["label"] == "c1", label="is c1")
    assert (scaled(CrowdClassifier()).fit(X, answers).predict(X)[:, 0] == (Y == "c1")).mean() > 0.9


@pytest.mark.parametrize(
    ("features", "answers"),
    [(X, WIDE), (X.to_numpy(), WIDE), (X.to_numpy(), WIDE.to_numpy()), (X, Y)],
)
def test_a_grid_search_scores_by_the_held_out_answers(features, answers):
    grid = {"learner__classifier__C": [1e-9, 1]}
    search = GridSearchCV(scaled(Learner(LogisticRegression())), grid, cv=2, error_score="raise")
    search.fit(features, answers)
    assert search.best_params_ == {"learner__classifier__C": 1}
    assert search.best_score_ == pytest.approx(1 if answers is Y else WORKERS_RIGHT, abs=0.08)
    assert (search.predict(features) == Y).mean() > 0.95


def test_the_score_against_answers_is_the_share_that_agree():
    model = Learner().fit(X, ANSWERS)
    agree = pd.Series(model.predict(X), X.index)[ANSWERS["task"]].to_numpy() == ANSWERS["label"]
    assert model.score(X, ANSWERS) == model.score(X, WIDE) == pytest.approx(agree.mean())


def test_several_labels_are_cross_validated_from_an_array_of_tasks_by_workers_by_labels():
    ticks = np.stack([(name == WIDE).where(WIDE.notna()) for name in ("c0", "c1")], 2).astype(float)
    scores = cross_val_score(Learner(), X.to_numpy(), ticks, cv=2, error_score="raise")
    predicted = Learner().fit(X.to_numpy()[60:], ticks[60:]).predict(X.to_numpy()[:60])
    task, worker, label = np.nonzero(~np.isnan(ticks[:60]))
    assert scores[0] == pytest.approx(f1_score(ticks[task, worker, label], predicted[task, label]))


def texts(n, seed):
    """Four topics with words of their own, among common words."""
    words = np.array(
        ["".join(w) for w in np.random.default_rng(0).choice([*"abcdefghij"], (260, 6))]
    )
    rng = np.random.default_rng(seed)
    topic = rng.integers(4, size=n)
    picked = np.c_[
        15 * topic[:, None] + rng.integers(15, size=(n, 4)), rng.integers(60, 260, (n, 6))
    ]
    return [" ".join(row) for row in words[picked]], topic


(OLD, OLD_TOPICS), (NEW, NEW_TOPICS) = texts(250, 1), texts(220, 2)
READ = pd.DataFrame({"task": range(250), "worker": "ann", "label": OLD_TOPICS})


@pytest.mark.parametrize(
    "model",
    [
        Learner(),
        Learner(make_pipeline(TfidfVectorizer(), LogisticRegression())),
        make_pipeline(TextFeatures(), Learner()),
        make_pipeline(TfidfVectorizer(), Learner(LogisticRegression())),
    ],
)
def test_a_model_of_texts_keeps_its_transform_for_next_weeks_texts(model):
    saved = pickle.dumps(model.fit(pd.Series(OLD).sample(frac=1, random_state=0), READ))
    assert (pickle.loads(saved).predict(NEW) == NEW_TOPICS).mean() > 0.97


def test_features_of_another_collection_cannot_be_passed_by_accident():
    own, both = text_features(OLD), text_features(OLD + NEW)
    model = Learner().fit(pd.DataFrame(own), READ)
    assert model.score(own.astype(np.float32), OLD_TOPICS) > 0.97
    for foreign in (text_features(NEW), pd.DataFrame(both[250:])):
        with pytest.raises(InputError, match="another collection of texts"):
            model.predict(foreign)
    assert Learner().fit(both[:250], READ).score(both[250:], NEW_TOPICS) > 0.97
    with pytest.raises(InputError, match="give it a list of texts"):
        Learner().fit(OLD, READ).predict(own)


@pytest.mark.parametrize("n_repeats", [5, 10, 40])
def test_repeated_texts_are_predicted_as_they_were_labelled(n_repeats):
    texts, topics = ["a late goal won the match", "shares fell on weak profits"], ["sport", "money"]
    said = pd.DataFrame(
        {"task": range(2 * n_repeats), "worker": "ann", "label": topics * n_repeats}
    )
    model = Learner().fit(pd.Series(texts * n_repeats), said)
    assert model.predict([*texts, "a goal", "weak shares"]).tolist() == topics * 2
