"""Plain EM against enumeration, finite differences, scikit-learn and planted weights."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from macbook.models import LabelData, Weights, e_step, log_posterior, plain_em
from macbook.models.mac.em import initial_weights


def random_problem(seed, n=25, n_known=6):
    rng = np.random.default_rng(seed)
    known = np.where(np.arange(n) < n_known, rng.choice([-1, 1], n), 0)
    data = LabelData(
        rng.normal(size=(n, 3)), rng.normal(size=(n, 2)), rng.integers(-1, 2, (n, 3)), known
    )
    return data, Weights(rng.normal(size=3), rng.normal(size=(3, 2)))


@pytest.mark.parametrize("seed", range(4))
def test_posterior_and_objective_match_enumeration_of_equation_1(seed):
    data, weights = random_problem(seed, n=6, n_known=2)
    prior = expit(data.classifier_features @ weights.classifier)
    expertise = expit(data.annotator_features @ weights.annotators.T)
    total, yes = 0.0, np.zeros(6)
    for z in map(np.array, product([-1, 1], repeat=6)):
        if (z == -data.known).any():
            continue
        joint = np.where(z == 1, prior, 1 - prior).prod()
        for i, j in zip(*data.answers.nonzero(), strict=True):
            joint *= expertise[i, j] if data.answers[i, j] == z[i] else 1 - expertise[i, j]
        total, yes = total + joint, yes + joint * (z == 1)
    penalty = 0.3 / 2 * (np.sum(weights.classifier**2) + np.sum(weights.annotators**2))
    np.testing.assert_allclose(e_step(data, weights), yes / total)
    assert log_posterior(data, weights, 0.3) == pytest.approx(np.log(total) - penalty)


@pytest.mark.parametrize("seed", range(4))
def test_em_climbs_to_where_the_numerical_gradient_vanishes(seed):
    data, start = random_problem(seed)
    result = plain_em(data, 0.5, start=start, tol=1e-10)
    assert (np.diff(result.history) > -1e-9).all()

    def objective(flat):
        return log_posterior(data, Weights(flat[:3], flat[3:].reshape(3, 2)), 0.5)

    flat = np.append(result.weights.classifier, result.weights.annotators)
    np.testing.assert_allclose(approx_fprime(flat, objective), 0, atol=1e-3)


def test_the_start_is_plain_logistic_regression_on_the_initial_set():
    data, _ = random_problem(0, n=60, n_known=40)
    start = initial_weights(data, alpha=0.5)
    peer = LogisticRegression(solver="liblinear", C=2, fit_intercept=False, tol=1e-10)
    peer.fit(data.classifier_features[:40], data.known[:40])
    np.testing.assert_allclose(start.classifier, peer.coef_[0], atol=1e-5)
    asked = np.flatnonzero(data.answers[:40, 1])
    peer.fit(data.annotator_features[asked], data.answers[asked, 1] == data.known[asked])
    np.testing.assert_allclose(start.annotators[1], peer.coef_[0], atol=1e-5)


@pytest.mark.parametrize("n_known", [0, 100])
def test_planted_weights_are_recovered(n_known):
    rng = np.random.default_rng(0)
    features = np.column_stack([rng.normal(size=5000), np.ones(5000)])
    planted = Weights(np.array([2.0, -0.5]), np.array([[1.0, 1.5], [-1.0, 1.5], [0.0, 0.8]]))
    z = np.where(rng.random(5000) < expit(features @ planted.classifier), 1, -1)
    right = rng.random((5000, 3)) < expit(features @ planted.annotators.T)
    answers = z[:, None] * np.where(right, 1, -1) * (rng.random((5000, 3)) < 0.8)
    found = plain_em(LabelData(features, features, answers, z * (np.arange(5000) < n_known)), 0.01)
    np.testing.assert_allclose(found.weights.classifier, planted.classifier, atol=0.25)
    np.testing.assert_allclose(found.weights.annotators, planted.annotators, atol=0.25)


def test_stopping_short_warns():
    data, start = random_problem(0)
    with pytest.warns(ConvergenceWarning):
        plain_em(data, start=start, max_iter=1)
