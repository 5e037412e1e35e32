"""What an answer tells of other tasks."""

import numpy as np
import pytest
from scipy.special import expit, ndtr

from macbook import Answers
from macbook.campaign import Campaign
from macbook.models.kernel.probit import ProbitClassifier
from macbook.selection import Pool, Query


def test_the_reach_is_the_sum_of_squared_correlations_between_sampled_labels():
    rng = np.random.default_rng(0)
    probit = ProbitClassifier(rng.normal(size=(30, 12)) / 6, 1)
    probit.weights[:] = rng.normal(size=13)
    # The formula is of first order, so it is exact as the covariance gets small.
    probit.covariance[:] = np.eye(13) / 50
    probit.score(np.arange(30))
    weights = rng.multivariate_normal(probit.weights[0], probit.covariance[0], 200_000)
    chances = ndtr(weights @ probit.basis.T)
    variances = chances.mean(axis=0) * (1 - chances.mean(axis=0))
    squares = np.cov(chances.T) ** 2 / np.outer(variances, variances)
    expected = squares.sum(axis=1) - squares.diagonal()
    assert probit.reach(expit(probit.log_odds()))[:, 0] == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_a_first_batch_covers_the_clusters(seed):
    rng = np.random.default_rng(seed)
    cluster = np.repeat(np.arange(8), 25)
    features = 10 * np.eye(8)[cluster] + rng.normal(size=(200, 8))
    batch = Campaign(features=features, classes=["a", "b", "c"], workers=["ann"]).suggest(8)
    # Eight tasks at random would do so once in 400 draws.
    assert len(set(cluster[batch["task"]])) == 8


def test_a_pool_closes_and_reopens_workers_as_its_budget_allows():
    pool = Pool(Answers.empty(3, 2, classes=2), cost=[0.1, 1], budget=0.3)
    for task in range(3):
        assert (len(pool), pool.open_workers(task, 0).tolist()) == (3 - task, [0])
        pool.take(Query(task, 0, 0))
    assert len(pool) == 0
    pool.set_budget(1.5)
    assert pool.remaining.ravel().tolist() == [1, 1, 1]
    pool.take(Query(0, 0, 1))
    assert (len(pool), pool.n_taken, pool.spent) == (0, 4, pytest.approx(1.3))
