"""The pooled model's sparse arithmetic against dense matrices and finite differences."""

from dataclasses import replace

import numpy as np
import pytest

from macbook.aggregation.auto.pooled import Factors, PooledModel
from macbook.aggregation.pooling import Pooling
from macbook.aggregation.questions import Questions
from macbook.answers import Answers
from macbook.crowds.planted import plant_communities

ANSWERS = plant_communities(3, n_workers=6, n_tasks=40, answers_per_task=3, n_classes=3).answers
MODEL = PooledModel(
    Pooling(Questions(ANSWERS)), competence=0.6, worker_strength=2, crowd_strength=5
)
RNG = np.random.default_rng(0)
FACTORS = Factors(*(RNG.uniform(0.3, 2, shape) for shape in [(3, 3), (6, 3), (6, 1), (6, 1)]))
POSTERIOR = RNG.dirichlet(np.ones(3), 40)


def matrices(factors):
    weights = np.empty((6, 3, 3))
    for worker, truth, answer in np.ndindex(weights.shape):
        skill = (factors.right if truth == answer else factors.wrong)[worker, 0]
        weights[worker, truth, answer] = (
            factors.crowd[truth, answer] * factors.bias[worker, answer] * skill
        )
    return weights / weights.sum(axis=2, keepdims=True)


def log_likelihood(factors):
    logs = np.zeros((40, 3))
    np.add.at(logs, ANSWERS.task, np.log(matrices(factors)[ANSWERS.worker, :, ANSWERS.value]))
    return logs


def objective(factors):
    own = np.hstack([factors.bias, factors.right, factors.wrong])
    log_prior = 2 * np.sum(np.log(own) - own)
    log_prior += 5 * np.sum(MODEL.usual * np.log(factors.crowd) - factors.crowd)
    return np.sum(POSTERIOR * log_likelihood(factors)) + log_prior


def test_the_factors_give_the_dense_matrices():
    assert np.allclose(FACTORS.confusion(), matrices(FACTORS))
    assert np.allclose(FACTORS.recall, np.diagonal(matrices(FACTORS), axis1=1, axis2=2))
    assert np.allclose(MODEL.log_likelihood(FACTORS), log_likelihood(FACTORS))


def test_changed_factors_are_normalised_afresh():
    n_pairs = len(MODEL.pooling.pairs)
    changes = RNG.uniform(0.5, 1, (3, n_pairs, 1))
    expected = np.zeros((40, 3))
    for task, worker, value in zip(ANSWERS.task, ANSWERS.worker, ANSWERS.value, strict=True):
        right, wrong, lean = changes[:, np.searchsorted(MODEL.pooling.pairs, 3 * worker + value)]
        bias = FACTORS.bias.copy()
        bias[worker, value] *= lean[0]
        own = Factors(FACTORS.crowd, bias, right * FACTORS.right, wrong * FACTORS.wrong)
        expected[task] += np.log(matrices(own)[worker, :, value])
    assert np.allclose(MODEL.log_likelihood(FACTORS, *changes), expected)


def test_the_m_step_climbs_to_where_no_factor_can_gain():
    factors, values = FACTORS, []
    for _ in range(1500):
        factors = MODEL.maximise(factors, POSTERIOR)
        values += [objective(factors)] if len(values) < 30 else []
    assert np.diff(values).min() > 0
    for name in ("crowd", "bias", "right", "wrong"):
        step = 1e-5 * RNG.normal(size=getattr(factors, name).shape)
        up, down = (replace(factors, **{name: getattr(factors, name) + s}) for s in (step, -step))
        assert (objective(up) - objective(down)) / 2e-5 == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("strength", [2, 20, np.inf])
def test_a_tasks_prior_is_what_its_worker_meets_elsewhere_shrunk_as_planted(strength):
    rng = np.random.default_rng(0)
    mixes = rng.dirichlet(np.full(3, min(strength, 1e9) / 3), 1000)
    truth = np.array([rng.multinomial(1, mix, 20) for mix in mixes], dtype=float)
    task = np.arange(20_000)
    answers = Answers.empty(20_000, 1000, classes=3).with_rows(
        task=task, worker=task // 20, label=0 * task, value=truth.argmax(axis=2).ravel()
    )
    shares, prior = Pooling(Questions(answers)).shares(truth.reshape(-1, 3))
    elsewhere = truth.sum(axis=1, keepdims=True) - truth
    expected = shares + (elsewhere - 19 * shares) / (19 + strength)
    assert np.abs(prior - expected.reshape(-1, 3)).mean() < 0.005
