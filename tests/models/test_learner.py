import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from macbook import Answers, InputError
from macbook.aggregation import BY_NAME, AutoAggregator, DawidSkene, MajorityVote
from macbook.crowds.planted import plant_communities
from macbook.models import CommunityWorkers, CrowdClassifier, Learner
from macbook.models.parts import Link

X, TRUTH = make_blobs(330, centers=[[0, 0], [4, 0], [0, 4]], random_state=0)
NAMES = np.array(["ant", "bee", "cow"])
TRAIN, TEST = slice(0, 180), slice(180, None)


def crowd(multilabel):
    """Two of six workers, each right 70% of the time, answer each training task."""
    rng = np.random.default_rng(1)
    task = np.arange(180).repeat(2)
    said = (TRUTH[task] + (rng.random(360) > 0.7) * rng.integers(1, 3, 360)) % 3
    rows = pd.DataFrame({"task": task, "worker": (task + np.tile([0, 1], 180)) % 6})
    if multilabel:
        return pd.concat(rows.assign(label=n, answer=said == c) for c, n in enumerate(NAMES))
    return rows.assign(label=NAMES[said])


def truth(multilabel, rows):
    return np.eye(3, dtype=int)[TRUTH[rows]] if multilabel else NAMES[TRUTH[rows]]


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("classifier", [None, LogisticRegression()], ids=["kernel", "logistic"])
@pytest.mark.parametrize("workers", [None, CommunityWorkers(), MajorityVote()], ids=repr)
def test_any_two_parts_beat_the_workers_and_survive_pickling(multilabel, classifier, workers):
    learner = clone(Learner(classifier, workers)).fit(X[TRAIN], crowd(multilabel))
    thawed = pickle.loads(pickle.dumps(learner))
    assert thawed.score(X[TEST], truth(multilabel, TEST)) > 0.8
    np.testing.assert_array_equal(thawed.predict_proba(X[TEST]), learner.predict_proba(X[TEST]))
    assert learner.workers_table()["answers"].sum() == len(learner.answers_)


@pytest.mark.parametrize("name", BY_NAME)
def test_every_aggregator_serves_and_goes_on_learning(name):
    rows = crowd(False)
    settings = {"classes": sorted(set(rows["label"]))} if name == "ordinal" else {}
    learner = Learner(workers=BY_NAME[name](**settings)).fit(
        X[TRAIN], Answers.from_frame(rows).take(slice(200))
    )
    learner.partial_fit(rows[200:210]).partial_fit(rows[210:].assign(worker=lambda t: t.worker + 6))
    assert len(learner.answers_) == 360
    assert learner.confusion(0).shape == (12, 3, 3)
    assert learner.score(X[TEST], truth(False, TEST)) > 0.75


@pytest.mark.parametrize("memoriser", [KNeighborsClassifier(1), DecisionTreeClassifier()], ids=repr)
def test_a_task_does_not_vouch_for_itself(memoriser):
    noise = np.random.default_rng(0).normal(size=(180, 4))
    rows = crowd(False).drop_duplicates("task")
    learner = Learner(memoriser, MajorityVote(), weigh_features=False).fit(noise, rows)
    assert np.mean(NAMES[learner.classifier_.logits().argmax(axis=1)] == rows["label"]) < 0.5


@pytest.mark.parametrize("classifier", [None, LogisticRegression()], ids=["kernel", "logistic"])
def test_features_of_noise_leave_the_aggregators_posterior(classifier):
    noise = np.random.default_rng(0).normal(size=(180, 4))
    learner = Learner(classifier).fit(noise, crowd(False))
    np.testing.assert_allclose(learner.posterior_, AutoAggregator().fit(crowd(False)).posterior_)


def test_the_posterior_is_bayes_rule_with_the_aggregators_matrices():
    learner = Learner(workers=DawidSkene(tol=1e-12), weigh_features=False)
    answers = learner.fit(X[TRAIN], crowd(False)).answers_
    joint = np.exp(learner.classifier_.logits())
    np.multiply.at(joint, answers.task, learner.confusion(0)[answers.worker, :, answers.value])
    np.testing.assert_allclose(learner.posterior_, joint / joint.sum(1, keepdims=True), atol=1e-3)


def test_gold_is_kept_and_tables_are_matched_by_name():
    features = pd.DataFrame(X[TRAIN]).sample(frac=1, random_state=0)
    learner = Learner().fit(features, crowd(False), gold={0: "cow", 1: "ant"})
    assert learner.posterior_[:2].tolist() == [[0, 0, 1], [1, 0, 0]]
    assert learner.score(features, pd.Series(truth(False, TRAIN))) > 0.85


def test_communities_that_nobody_typed_in_are_recovered():
    rates = np.array([[0.95, 0.35], [0.4, 0.95], [0.9, 0.9]])
    matrices = [[[no, 1 - no], [1 - yes, yes]] for no, yes in rates]
    planted = plant_communities(matrices, n_workers=90, n_tasks=900, answers_per_task=3, seed=0)
    features = planted.truth[:, None] * 2 + np.random.default_rng(0).normal(size=(900, 2))

    def error(communities):
        learner = Learner(workers=CommunityWorkers(communities)).fit(features, planted.answers)
        return np.abs(learner.confusion(0) - planted.confusion).mean()

    assert error(4) < min(0.05, 0.7 * error(1))


def test_the_shares_maximise_the_likelihood_of_the_evidence():
    rng = np.random.default_rng(0)
    is_yes = rng.random((4000, 2)) < [0.2, 0.6]
    evidence = np.where(is_yes ^ (rng.random(is_yes.shape) < 0.1), 1, -1) * np.log(9)
    grid = np.linspace(-3, 3, 601)
    fits = [np.log(expit(g) * np.exp(evidence) + expit(-g)).sum(axis=0) for g in grid]
    best = grid[np.argmax(fits, axis=0)]
    np.testing.assert_allclose(logit(Link(False).shares(evidence)), best, atol=0.01)


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"classifier": LinearSVC()}, "predict_proba"),
        ({"classifier": CrowdClassifier()}, "scikit-learn classifier"),
        ({"classifier": AutoAggregator()}, "scikit-learn classifier"),
        ({"classifier": LogisticRegression}, "scikit-learn classifier"),
        ({"workers": LogisticRegression()}, "an aggregator"),
        ({"workers": "auto"}, "an aggregator"),
        ({"classifier": LogisticRegression(C=-1)}, "could not learn"),
    ],
)
def test_a_part_that_cannot_serve_is_refused_in_a_sentence(parts, cause):
    with pytest.raises(InputError, match=cause):
        Learner(**parts).fit(X[TRAIN], crowd(False))
