"""The parts that join the labels' classifiers: label count, label code and decision rule."""

from itertools import product

import numpy as np
import pytest
from scipy.special import expit, logit, softmax

from macbook.models.f1_rule import f1_threshold
from macbook.models.kernel.inferred_code import InferredLabelCode
from macbook.models.kernel.label_count import (
    count_probabilities,
    coupled_probability,
    exclusion_message,
    fit_preference,
)


def enumerate_sets(log_odds, preference):
    """Every label set, and its probability for each task."""
    sets = np.array(list(product([0, 1], repeat=log_odds.shape[1])))
    mass = np.exp(log_odds @ sets.T) * preference[np.minimum(sets.sum(axis=1), 2)]
    return sets, mass / mass.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("n_labels", [1, 2, 5])
def test_coupling_matches_enumeration(n_labels):
    rng = np.random.default_rng(n_labels)
    log_odds, preference = rng.normal(0, 3, (20, n_labels)), np.exp(rng.normal(0, 2, 3))
    sets, mass = enumerate_sets(log_odds, preference)
    np.testing.assert_allclose(coupled_probability(log_odds, preference), mass @ sets, atol=1e-9)
    sets, mass = enumerate_sets(log_odds, np.ones(3))
    expected = mass @ np.eye(3)[np.minimum(sets.sum(axis=1), 2)]
    np.testing.assert_allclose(count_probabilities(log_odds), expected, atol=1e-9)


def test_exclusion_gives_the_softmax():
    log_odds = np.random.default_rng(0).normal(0, 3, (20, 5))
    coupled = expit(log_odds + exclusion_message(log_odds))
    np.testing.assert_allclose(coupled, softmax(log_odds, axis=1), atol=1e-9)


def test_known_labels_stay_known_and_inform_the_rest():
    log_odds = np.array([[np.inf, -np.inf, 0.0], [-np.inf, -np.inf, 0.0]])
    probability = coupled_probability(log_odds, np.array([0.1, 1.0, 0.25]))
    np.testing.assert_allclose(probability, [[1, 0, 0.2], [0, 0, 1 / 1.1]], atol=1e-5)


def test_a_planted_preference_is_recovered_from_noisy_partial_answers():
    rng = np.random.default_rng(0)
    prior, planted = rng.normal(-1, 1, (8000, 4)), np.array([0.2, 1.0, 0.4])
    sets, mass = enumerate_sets(prior, planted)
    truth = sets[rng.multinomial(1, mass).argmax(axis=1)]
    evidence = np.where(truth ^ (rng.random(truth.shape) < 0.1), np.log(9), -np.log(9))
    found = fit_preference(prior, evidence * (rng.random(truth.shape) < 0.7))
    np.testing.assert_allclose(found / found[1], planted, rtol=0.2)


@pytest.mark.parametrize("seed", range(5))
def test_the_threshold_picks_the_best_of_all_subsets(seed):
    probability = np.random.default_rng(seed).beta(0.7, 1.5, 10)
    subsets = np.array(list(product([0, 1], repeat=10)))
    scores = 2 * subsets @ probability / (subsets.sum(axis=1) + probability.sum())
    assert f1_threshold(probability) == pytest.approx(scores.max() / 2)
    np.testing.assert_array_equal(probability > f1_threshold(probability), subsets[scores.argmax()])


@pytest.mark.parametrize("twins_agree", [True, False])
def test_the_code_is_trusted_only_where_neighbours_agree(twins_agree):
    rng = np.random.default_rng(0)
    points = rng.random((200, 10)).repeat(2, axis=0) + rng.normal(0, 0.01, (400, 10))
    truth = (rng.random((200, 1)) < 0.3).repeat(2, axis=0)
    truth = truth if twins_agree else rng.permutation(truth)
    prior = np.full((400, 1), logit(0.3))
    code = InferredLabelCode(points, prior, np.where(truth, np.inf, -np.inf), np.ones(3))
    if twins_agree:
        assert ((expit(code.corrected(points + 0.01, prior)) > 0.5) == truth).all()
    else:
        assert code.weight < 0.4
