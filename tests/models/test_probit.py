import numpy as np
import pytest
from scipy.special import expit, ndtr

from macbook.models.kernel.probit import ProbitClassifier, likelihood_slopes, log_odds, matched_site

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(120)
WEIGHTS /= WEIGHTS.sum()


def settled(model, evidence, max_sweeps=50, tol=0.005):
    tasks = np.flatnonzero(evidence.any(axis=1))
    for _ in range(max_sweeps):
        before = expit(model.log_odds(tasks))
        model.sweep(tasks, evidence[tasks])
        if np.abs(expit(model.log_odds(tasks)) - before).max(initial=0) < tol:
            break
    model.score(np.flatnonzero(~evidence.any(axis=1)))
    return model


def likelihood(score, evidence):
    return ndtr(score) * expit(evidence) + ndtr(-score) * expit(-evidence)


def average(function, mean, variance):
    return function(mean + np.sqrt(variance) * NODES) @ WEIGHTS


def noisy_problem(n=60, size=3, seed=0):
    rng = np.random.default_rng(seed)
    components = rng.normal(size=(n, size)) / np.sqrt(size)
    truth = rng.random((n, 2)) < ndtr(components @ rng.normal(0, 2, (size, 2)))
    return components, np.where(truth ^ (rng.random((n, 2)) < 0.05), 3.0, -3.0)


def test_log_odds_match_quadrature():
    assert expit(log_odds(-1.3, 2.5)) == pytest.approx(average(ndtr, -1.3, 2.5))


@pytest.mark.parametrize("evidence", [-np.inf, -1.5, 0.0, 2.0, np.inf])
@pytest.mark.parametrize("tilt", [0.0, 1.2, -2.0])
def test_slopes_match_finite_differences(evidence, tilt):
    def log_likelihood(mean):
        after, before = (
            average(lambda score, a=a: likelihood(score, a), mean, 1.7)
            for a in (tilt + evidence, tilt)
        )
        return np.log(after / before)

    low, middle, high = (log_likelihood(-0.6 + step) for step in (-1e-3, 0, 1e-3))
    expected = (high - low) / 2e-3, (2 * middle - high - low) / 1e-6
    assert likelihood_slopes(-0.6, 1.7, evidence, tilt) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("mean", "evidence", "widens"), [(0.4, 2.0, False), (-3.0, 2.0, True)])
def test_a_site_matches_the_exact_moments_unless_that_would_widen(mean, evidence, widens):
    mass, first, second = (
        average(lambda score, k=k: score**k * likelihood(score, evidence), mean, 2.0)
        for k in range(3)
    )
    exact_variance = second / mass - (first / mass) ** 2
    precision, shift = matched_site(mean, 2.0, evidence)
    assert (exact_variance > 2) == widens
    assert 1 / (1 / 2 + precision) == pytest.approx(min(exact_variance, 2))
    assert (mean / 2 + shift) / (1 / 2 + precision) == pytest.approx(first / mass)


def test_the_posterior_matches_integration_on_a_grid():
    components, evidence = noisy_problem(n=30, size=1)
    evidence = np.sign(evidence) * np.inf
    model = settled(ProbitClassifier(components, 2, adapt=False), evidence, tol=1e-5)
    grid = np.stack(np.meshgrid(*[np.linspace(-6, 6, 161)] * 2), axis=-1).reshape(-1, 2)
    mass = np.exp(-(grid**2 / model.prior_variance).sum(axis=1) / 2)
    mass *= likelihood(grid @ model.basis.T, evidence[:, 0]).prod(axis=1)
    np.testing.assert_allclose(model.weights[0], mass @ grid / mass.sum(), atol=0.01)
    np.testing.assert_allclose(model.covariance[0], np.cov(grid.T, aweights=mass), rtol=0.1)


def test_rank_one_updates_equal_solving_afresh():
    components, evidence = noisy_problem()
    model = ProbitClassifier(components, 2, adapt=False)
    for tasks in (np.arange(40), np.array([3]), np.arange(30, 50)):
        model.update(1, tasks, evidence[tasks, 1], np.zeros(len(tasks)))
    basis = model.basis.astype(float)
    precision = np.diag(1 / model.prior_variance) + basis.T * model.site_precision[:, 1] @ basis
    covariance = np.linalg.inv(precision)
    mean = basis @ covariance @ basis.T @ model.site_shift[:, 1]
    np.testing.assert_allclose(model.covariance[1], covariance, atol=1e-8)
    np.testing.assert_allclose(model.mean[:, 1], mean, atol=1e-4)
    np.testing.assert_allclose(
        model.variance[:, 1], np.diag(basis @ covariance @ basis.T), atol=1e-4
    )
    assert not model.weights[0].any()


def test_log_odds_leave_the_question_out():
    components, evidence = noisy_problem()
    full = settled(ProbitClassifier(components, 2, adapt=False), evidence, tol=1e-4)
    task = np.abs(expit(full.predict_log_odds(components)) - expit(full.log_odds()))[:, 0].argmax()
    evidence[task] = 0
    refit = settled(ProbitClassifier(components, 2, adapt=False), evidence, tol=1e-4)
    expected = pytest.approx(expit(refit.log_odds()[task, 0]), abs=0.02)
    assert expit(full.log_odds()[task, 0]) == expected
    assert expit(full.predict_log_odds(components)[task, 0]) != expected


# Once labels are nearly a function of the features, noisy answers say little about the scale.
@pytest.mark.parametrize(("planted", "factor"), [(4.0, 2), (30.0, 3)])
def test_the_prior_variance_is_recovered_through_noise(planted, factor):
    rng = np.random.default_rng(0)
    components, weights = rng.normal(size=(800, 20)) / np.sqrt(20), rng.normal(size=(20, 8))
    truth = rng.random((800, 8)) < ndtr(components @ weights * np.sqrt(planted))
    evidence = np.where(truth ^ (rng.random(truth.shape) < 0.2), np.log(4), -np.log(4))
    model = settled(ProbitClassifier(components, 8), evidence, max_sweeps=100, tol=1e-3)
    assert 1 / factor < model.prior_variance[1:].mean() / planted < factor
