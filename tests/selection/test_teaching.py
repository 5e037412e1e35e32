import numpy as np
import pytest
from scipy.special import entr, ndtr

from macbook.answers import Answers
from macbook.models import CommunityMAC
from macbook.selection import Pool, TeachingSelector
from macbook.selection.teaching import expected_square_move

FEATURES = np.random.default_rng(0).random((120, 2))
TRUTH = (FEATURES[:, :1] > 0.5).astype(int)
GOLD = np.where(np.arange(120)[:, None] < 40, TRUTH, np.nan)


@pytest.fixture(scope="module")
def model():
    """Workers 0 and 1 were right on all the gold, and worker 2 tossed a coin."""
    task, worker = np.indices((40, 3)).reshape(2, -1)
    value = TRUTH[task, 0] ^ ((worker == 2) & (task % 2 == 0))
    answers = Answers.empty(120, 3, labels=1).with_rows(
        task=task, worker=worker, label=0 * task, value=value
    )
    return CommunityMAC(20).fit(FEATURES, answers, GOLD)


def choose(model, n, gold=GOLD, seed=0, **limits):
    pool = Pool(model.answers_, gold, **limits)
    return np.array(TeachingSelector().select(model, pool, n, np.random.default_rng(seed)))


@pytest.mark.parametrize("seed", range(5))
def test_the_expected_move_matches_enumeration(seed):
    belief, sensitivity, specificity = np.random.default_rng(seed).random(3)
    joint = np.array([[specificity, 1 - specificity], [1 - sensitivity, sensitivity]])
    joint *= [[1 - belief], [belief]]
    expected = joint.sum(axis=0) @ (joint[1] / joint.sum(axis=0) - belief) ** 2
    assert expected_square_move(belief, sensitivity, specificity) == pytest.approx(expected)


def test_worth_is_about_twice_the_information_about_the_weights(model):
    task = 40 + np.abs(model.posterior_[40:, 0] - 0.5).argmin()
    mean, variance = model.classifier_.probit_.cavity((task, 0))
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)
    weights /= weights.sum()
    says_yes = 0.25 + 0.55 * ndtr(mean + np.sqrt(variance) * nodes)
    overall = says_yes @ weights
    information = (
        entr([overall, 1 - overall]).sum() - (entr(says_yes) + entr(1 - says_yes)) @ weights
    )
    move = expected_square_move(model.posterior_[task, 0], 0.8, 0.75)
    assert move * model.leverage()[task, 0] == pytest.approx(2 * information, rel=0.15)


def test_asks_good_workers_about_the_boundary(model):
    task, _, worker = choose(model, 10).T
    assert np.abs(FEATURES[task, 0] - 0.5).mean() < 0.15
    assert 2 not in worker


def test_weighs_cost_but_does_not_fall_for_a_free_guesser(model):
    assert set(choose(model, 10, cost=[3, 1, 0])[:, 2]) == {1}


def test_a_batch_avoids_copies_and_shares_out_the_work():
    features = np.random.default_rng(0).random((12, 5)).repeat(10, axis=0)
    model = CommunityMAC().fit(features, Answers.empty(120, 4, labels=1))
    task, _, worker = choose(model, 8, gold=None).T
    assert len(set(task // 10)) == 8
    assert np.bincount(worker).tolist() == [2, 2, 2, 2]
