"""The trial, the loop and a run's scores."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from macbook.datasets import make_multilabel
from macbook.errors import InputError
from macbook.experiments import (
    METHODS,
    Method,
    Settings,
    clean_label_scores,
    f1_scores,
    follow_run,
    learning_curve,
    make_trial,
)
from macbook.models import VoteClassifier
from macbook.selection import Query, StagedSelector, most_expert_worker

DATA = make_multilabel(400, 5, 3, random_state=0)
SETTINGS = Settings(queries=25, every=10, n_neighbors=3, alpha=1.0)


def test_the_split_follows_the_protocol():
    trial = make_trial(DATA, SETTINGS)
    assert (len(trial.features), len(trial.test_features)) == (200, 200)
    assert np.isnan(trial.gold[10:]).all()
    np.testing.assert_array_equal(trial.gold[:10], DATA.labels[trial.rows[:10]])
    assert len(trial.answers) == 10 * 3 * 3 and trial.answers.task.max() == 9
    np.testing.assert_allclose(trial.features.min(axis=0), 0, atol=1e-12)
    np.testing.assert_allclose(trial.features.max(axis=0), 1)
    assert (make_trial(DATA, SETTINGS, repeat=1).rows != trial.rows).any()


@pytest.mark.parametrize("method", METHODS)
def test_no_method_is_swayed_by_hidden_truth_or_the_test_set(method):
    trial = make_trial(DATA, SETTINGS)

    class OnlyAnswers:
        n_workers, available, answer = 3, None, staticmethod(trial.crowd.answer)

    blind = replace(trial, crowd=OnlyAnswers(), truth=None, test_features=None, test_labels=None)
    (*_, (_, seeing)), (*_, (_, unseeing)) = (
        follow_run(method, t, SETTINGS) for t in (trial, blind)
    )
    pd.testing.assert_frame_equal(seeing.to_frame(), unseeing.to_frame())
    assert len(seeing) == 25 and seeing.task.min() >= 10


@pytest.mark.parametrize("batch_size", [1, 7])
@pytest.mark.parametrize("method", ["MAC", "MV+RD"])
def test_a_dry_pool_ends_the_run_with_every_query_made_once(method, batch_size):
    settings = replace(SETTINGS, queries=999, every=20, initial_share=0.25, batch_size=batch_size)
    trial = make_trial(make_multilabel(32, 3, 2, random_state=0), settings)
    stops = [(len(model.answers_), bought) for model, bought in follow_run(method, trial, settings)]
    assert [len(bought) for _, bought in stops] == [0, 20, 40, 48]
    assert [seen - len(trial.answers) for seen, _ in stops] == [0, 20, 40, 48]
    assert not stops[-1][1].to_frame().duplicated(["task", "worker", "label"]).any()


def test_an_active_model_is_updated_after_every_answer():
    sizes = []

    class Spy(VoteClassifier):
        def partial_fit(self, answers):
            sizes.append(len(answers))
            return super().partial_fit(answers)

    trial = make_trial(DATA, SETTINGS)
    for selector, expected in [
        (StagedSelector(worker=most_expert_worker), [1] * 25),
        (StagedSelector(), [10, 10, 5]),
    ]:
        sizes.clear()
        learning_curve(Method("", lambda _: Spy(1.0, 3), lambda _, s=selector: s), trial, SETTINGS)
        assert sizes == expected


def test_a_selector_that_forgets_the_pool_is_told_so():
    class Forgetful:
        reads_model = False

        def select(self, model, pool, n, rng):
            return [Query(50, 0, 0)]

    method = Method("", METHODS["MAC"].model, lambda _: Forgetful())
    with pytest.raises(InputError, match=r"pool\.take"):
        learning_curve(method, make_trial(DATA, SETTINGS), SETTINGS)


def test_scores_match_scikit_learn():
    truth, predicted = np.random.default_rng(0).integers(0, 2, (2, 30, 4)) * [1, 1, 1, 0]
    for average in ("micro", "macro"):
        expected = f1_score(truth, predicted, average=average, zero_division=0)
        assert f1_scores(truth, predicted)[f"{average}_f1"] == pytest.approx(expected)


def test_a_flawless_crowd_asked_everything_reaches_the_ceiling():
    settings = replace(SETTINGS, noise=0.0, n_workers=1, queries=570, every=570)
    trial = make_trial(DATA, settings)
    end = learning_curve("MV+RD", trial, settings).iloc[-1]
    assert end["answer_accuracy"] == 1
    assert end["micro_f1"] == pytest.approx(
        clean_label_scores("MV+RD", trial, settings)["micro_f1"]
    )
