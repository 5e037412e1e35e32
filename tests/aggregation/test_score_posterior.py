"""The closed forms for the Gaussian scores, against dense matrices and sampling."""

import numpy as np
import pytest
from scipy.special import log_softmax, softmax

from macbook.aggregation.community.score_posterior import ScorePosterior, Scores
from macbook.aggregation.community.score_prior import ScorePrior, diagonal_score, expected_softmax

NOISE, PRECISION = 2.0, 0.7


def fitted(steps):
    rng = np.random.default_rng(0)
    prior = ScorePrior(rng.normal(size=(1, 3, 3)), np.array([PRECISION]), NOISE)
    counts = rng.gamma(1, [0.5, 5, 500], size=(1, 3, 3, 3))
    memberships = np.array([[0.9, 0.4, 0.7]])
    posterior = ScorePosterior(Scores.around(prior.mean, prior).with_newcomers(3), prior)
    for _ in range(steps):
        posterior = posterior.improved(counts, memberships)
    return posterior, counts, memberships


def test_expectations_match_draws_from_the_posterior():
    posterior, _, _ = fitted(steps=3)
    scores, rng, n = posterior.scores, np.random.default_rng(1), 100_000
    cost = np.zeros(3)
    for row, worker in np.ndindex(3, 3):
        p, met = scores.tilt[0, row, :, worker], scores.met[0, row, 0, worker]
        own = np.linalg.inv(NOISE * np.eye(3) + met * (np.diag(p) - np.outer(p, p)))
        shift = rng.multivariate_normal(np.zeros(3), scores.community_covariance[0, row], n)
        centre = scores.worker_mean[0, row, :, worker] + NOISE * shift @ own
        drawn = centre + rng.multivariate_normal(np.zeros(3), own, n)
        variance = np.var(drawn - (drawn @ p)[:, None], axis=0)
        assert np.allclose(posterior.variance[0, row, :, worker], variance, rtol=0.03)
        slack = log_softmax(drawn, 1).mean(axis=0) - posterior.log_confusion[0, row, :, worker]
        assert ((slack > -0.01) & (slack < 0.05)).all()
        distance = np.sum((centre - scores.community_mean[0, row] - shift) ** 2, axis=1).mean()
        cost[worker] += NOISE * (np.trace(own) + distance) - 3 - np.log(np.linalg.det(NOISE * own))
    assert np.allclose(posterior.worker_cost[0], cost / 2, rtol=0.01)


def test_the_steps_end_at_a_maximum_of_the_bound():
    posterior, counts, memberships = fitted(steps=80)

    def bound(scores):
        moved = ScorePosterior(scores, posterior.prior)
        return np.sum(memberships * moved.fit_by_community(counts)) - moved.community_cost

    rng, best = np.random.default_rng(2), posterior.scores
    for name, value in best._asdict().items():
        nudge = 1e-3 * rng.normal(size=value.shape)
        if name == "community_covariance":
            nudge += nudge.swapaxes(-1, -2)
        if name == "tilt":
            nudge -= nudge.mean(axis=2, keepdims=True)
        for sign in (1, -1):
            assert bound(best._replace(**{name: value + sign * nudge})) < bound(best), name


@pytest.mark.parametrize(
    ("belief", "n_classes", "variance"),
    [(0.7, 2, 1.2), (0.7, 5, 1.2), (0.2, 3, 10), (0.95, 20, 0.1)],
)
def test_the_prior_means_what_the_belief_says(belief, n_classes, variance):
    mean = np.eye(n_classes)[0] * diagonal_score(belief, n_classes, variance)
    drawn = mean + np.sqrt(variance) * np.random.default_rng(0).normal(size=(50_000, n_classes))
    assert softmax(drawn, axis=1)[:, 0].mean() == pytest.approx(belief, abs=0.005)


@pytest.mark.parametrize("n_classes", [2, 5, 30])
def test_the_mean_of_a_softmax_matches_sampling(n_classes):
    rng = np.random.default_rng(0)
    mean, root = 2 * rng.normal(size=n_classes), rng.normal(size=(n_classes, n_classes))
    covariance = root @ root.T / n_classes
    drawn = softmax(rng.multivariate_normal(mean, covariance, 20_000), axis=1).mean(axis=0)
    assert np.allclose(expected_softmax(mean, covariance), drawn, atol=0.025)
