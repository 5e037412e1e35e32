"""The crowd model against plain EM, and the vote baseline against scikit-learn."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures

from macbook.answers import Answers
from macbook.datasets import load_dataset, make_multilabel
from macbook.errors import InputError
from macbook.experiments import METHODS, Method, Settings, f1_scores, follow_run, make_trial
from macbook.models import CrowdClassifier, VoteClassifier, e_step, log_posterior, m_step, plain_em

SETTINGS = Settings(queries=120, every=40, initial_share=0.1, n_neighbors=3, alpha=1.0)
LEARNERS = [CrowdClassifier, VoteClassifier]


def small_trial(n_features=5, n_labels=2):
    return make_trial(make_multilabel(160, n_features, n_labels, random_state=0), SETTINGS)


def with_random_answers(trial, queries=250):
    *_, (model, _) = follow_run("SMV+RD", trial, replace(SETTINGS, queries=queries, every=queries))
    return model.answers_


def assert_fixed_point(model, label, moved, gained):
    data, weights = model.label_data(label), model.label_weights(label)
    posterior = e_step(data, weights)
    np.testing.assert_allclose(model.posterior_[:, label], posterior, atol=1e-8)
    after = m_step(data, posterior, model.alpha, weights)
    seen = data.answers.any(axis=1)
    np.testing.assert_allclose(e_step(data, after)[seen], posterior[seen], atol=moved)
    gain = log_posterior(data, after, model.alpha) - log_posterior(data, weights, model.alpha)
    assert gain < gained


@pytest.mark.parametrize("alpha", [1e-3, 1.0])
@pytest.mark.parametrize("n_features", [5, 150])
def test_the_fast_update_ends_at_a_fixed_point_of_plain_em(alpha, n_features):
    exacting = Method("", lambda _: CrowdClassifier(alpha, 3, tol=1e-10), METHODS["MAC"].selector)
    for model, _ in follow_run(exacting, small_trial(n_features), SETTINGS):
        for label in range(2):
            assert_fixed_point(model, label, moved=1e-4, gained=1e-8)


@pytest.mark.parametrize("alpha", [1e-3, 1.0])
def test_the_default_tolerance_is_near_a_fixed_point_on_scene(alpha):
    settings = Settings(alpha=alpha, queries=150, every=150)
    *_, (model, _) = follow_run("MAC", make_trial(load_dataset("scene"), settings), settings)
    for label in range(6):
        assert_fixed_point(model, label, moved=0.02, gained=1e-3)


@pytest.mark.parametrize("with_gold", [True, False])
def test_fit_finds_the_same_optimum_as_plain_em(with_gold):
    trial = small_trial()
    model = CrowdClassifier(1.0, 0, tol=1e-12)
    model.fit(trial.features, with_random_answers(trial), trial.gold if with_gold else None)
    plain = plain_em(model.label_data(0), 1.0, tol=1e-11)
    np.testing.assert_allclose(model.posterior_[:, 0], plain.posterior, atol=1e-3)
    assert f1_scores(trial.truth, model.posterior_ > 0.5)["micro_f1"] > 0.7


def test_the_vote_baseline_is_logistic_regression_without_the_ties():
    trial = small_trial()
    answers = with_random_answers(trial)
    model = VoteClassifier(0.5, 0, tol=1e-12).fit(
        trial.features, answers.take(slice(0)), trial.gold
    )
    for start in range(0, len(answers), 7):
        model.partial_fit(answers.take(slice(start, start + 7)))
    no, yes = answers.counts()[:, 1].T
    known = ~np.isnan(trial.gold[:, 1])
    assert ((no == yes) & (no > 0) & ~known).any()
    used = known | (no != yes)
    peer = LogisticRegression(solver="liblinear", C=2, tol=1e-10)
    peer.fit(trial.features[used], np.where(known, trial.gold[:, 1], yes > no)[used])
    classifier = peer.predict_proba(trial.features)[:, 1]
    np.testing.assert_allclose(model.predict_proba(trial.features)[:, 1], classifier, atol=1e-5)
    expected = np.where(no + yes > 0, yes / np.maximum(1, no + yes), classifier)
    np.testing.assert_allclose(model.posterior_[~known, 1], expected[~known], atol=1e-5)


def test_the_code_feeds_the_classifier_and_not_the_annotators():
    trial = small_trial()
    for model, widths in [
        (CrowdClassifier(1.0, 3), (8, 6)),
        (CrowdClassifier(1.0, 0), (6, 6)),
        (CrowdClassifier(1.0, 3, annotators_see_code=True), (8, 8)),
        (CrowdClassifier(1.0, 3, feature_map=PolynomialFeatures()), (24, 6)),
    ]:
        weights = model.fit(trial.features, trial.answers, trial.gold).label_weights(0)
        assert (len(weights.classifier), weights.annotators.shape[1]) == widths


@pytest.mark.parametrize("learner", LEARNERS)
def test_known_labels_stay_clamped_and_a_label_may_have_no_positive(learner):
    trial = small_trial()
    gold = trial.gold * [1, 0]
    model = learner(1e-3, 3).fit(trial.features, trial.answers, gold)
    np.testing.assert_array_equal(model.posterior_[:16], gold[:16])
    assert model.cardinality_ == pytest.approx(gold[:16].sum(axis=1).mean())
    assert not model.predict(trial.test_features)[:, 1].any()


@pytest.mark.parametrize("learner", LEARNERS)
def test_clone_and_pickle(learner):
    trial = small_trial()
    answers = with_random_answers(trial)
    model = learner(1.0, 3).fit(trial.features, answers.take(slice(200)), trial.gold)
    copy = pickle.loads(pickle.dumps(model))
    for each in (model, copy):
        each.partial_fit(answers.take(slice(200, None)))
    np.testing.assert_allclose(copy.posterior_, model.posterior_, atol=1e-9)
    with pytest.raises(NotFittedError):
        clone(model).predict(trial.features)


def test_answers_arrive_by_name_and_may_bring_a_new_worker():
    trial = small_trial()
    model = CrowdClassifier(1.0, 3).fit(trial.features, trial.answers, trial.gold)
    table = {"task": 0, "worker": 99, "label": trial.answers.labels[1], "answer": trial.truth[0, 1]}
    model.partial_fit(Answers.from_frame(pd.DataFrame([table])))
    assert model.expertise(0, 1)[3] > 0.5 == model.expertise(0, 0)[3]


def test_stopping_short_warns():
    trial = small_trial()
    with pytest.warns(ConvergenceWarning):
        CrowdClassifier(1e-3, 3, max_iter=1).fit(trial.features, trial.answers, trial.gold)


@pytest.mark.parametrize("learner", LEARNERS)
def test_bad_input_names_its_cause(learner):
    trial = small_trial()
    holed = trial.features.copy()
    holed[4, 2] = np.nan
    good = {"features": trial.features, "answers": trial.answers, "gold": trial.gold}
    for change, message in [
        ({"features": holed}, r"\[4, 2\] is nan"),
        ({"features": trial.features[1:]}, "79 rows of features for 80 tasks"),
        ({"gold": trial.gold[:, :1]}, "shape"),
        ({"answers": trial.answers.for_label(0)}, "multi-label"),
    ]:
        with pytest.raises(InputError, match=message):
            learner(1.0, 3).fit(**good | change)
    with pytest.raises(InputError, match="alpha"):
        learner(0.0, 3).fit(**good)
    with pytest.raises(InputError, match="fitted to 5 features"):
        learner(1.0, 3).fit(**good).predict(trial.features[:, :2])
