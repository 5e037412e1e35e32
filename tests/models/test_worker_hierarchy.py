import numpy as np
import pytest
from scipy.special import expit, logit

from macbook.answers import Answers
from macbook.models.worker_hierarchy import COMMUNITIES, Message, WorkerHierarchy

NO_KINDS = np.empty(0, dtype=int)


def simulate(chance_right, n_workers, n_labels, n, seed=0):
    """Answers, their true labels and one column of context."""
    rng = np.random.default_rng(seed)
    worker, label = rng.integers(n_workers, size=n), rng.integers(n_labels, size=n)
    truth, context = rng.random(n) < 0.4, rng.normal(size=(n, 1))
    right = rng.random(n) < chance_right(worker, label, truth, context[:, 0])
    answers = Answers.empty(n, n_workers, labels=n_labels).with_rows(
        task=np.arange(n), worker=worker, label=label, value=truth == right
    )
    return answers, truth.astype(float), context


def fitted(answers, truth, context, **options):
    kinds = np.zeros(context.shape[1], dtype=int)
    workers = WorkerHierarchy(answers.n_workers, answers.n_labels, kinds, **options)
    for _ in range(30):
        workers.step(answers, context, truth)
    return workers


def test_blurring_a_message_adds_the_covariances():
    rng = np.random.default_rng(0)
    root, centre, variance = rng.normal(size=(3, 3)), rng.normal(size=3), np.array([0.5, 0.0, 2.0])
    precision = root @ root.T
    blurred = Message(precision[None], (precision @ centre)[None]).blurred(variance)
    expected = np.linalg.inv(np.linalg.inv(precision) + np.diag(variance))
    np.testing.assert_allclose(blurred.precision[0], expected)
    np.testing.assert_allclose(blurred.shift[0], expected @ centre)


def test_steps_end_where_the_log_posterior_is_flat():
    answers, truth, context = simulate(lambda *_: 0.8, 1, 1, 200)
    belief = 0.15 + 0.7 * truth
    workers = fitted(answers, belief, context, communities=COMMUNITIES[:1])
    variance = workers.start_variance + workers.variance["worker"] + workers.variance["pair"]

    def log_posterior(theta):
        ability = theta[0] + theta[2] * context[:, 0]
        says_yes = belief * expit(ability + theta[1]) + (1 - belief) * expit(theta[1] - ability)
        likelihood = np.log(np.where(answers.value, says_yes, 1 - says_yes)).sum()
        return likelihood - ((theta - workers.start_means[0]) ** 2 / variance).sum() / 2

    def gradient(theta):
        return [
            (log_posterior(theta + h) - log_posterior(theta - h)) / 2e-5 for h in 1e-5 * np.eye(3)
        ]

    assert np.abs(gradient(workers.start_means[0])).max() > 1
    assert np.abs(gradient(workers.theta[0, 0])).max() < 1e-3


def test_planted_communities_are_found_and_beat_counting():
    planted = np.array([[0.95, 0.95], [0.97, 0.5], [0.5, 0.5], [0.15, 0.15]])[np.arange(80) % 4]
    answers, truth, context = simulate(lambda j, _, z, c: planted[j, z.astype(int)], 80, 3, 4800)
    workers = fitted(answers, truth, context[:, :0])
    names = np.array([community.name for community in COMMUNITIES])
    expected = np.resize(["careful", "missing", "guessing", "contrary"], 80)
    assert np.mean(names[workers.membership.argmax(axis=1)] == expected) > 0.9
    yes = truth == 1
    counted = np.bincount(answers.worker[yes], answers.value[yes]) / np.bincount(
        answers.worker[yes]
    )
    sensitivity, _ = workers.rates(np.arange(80), 0, np.empty(0))
    assert np.std(sensitivity - planted[:, 1]) < 0.7 * np.std(counted - planted[:, 1])


def test_a_habit_carries_over_to_a_label_that_the_worker_never_saw():
    answers, truth, context = simulate(lambda j, *_: np.where(j == 0, 0.5, 0.9), 4, 4, 3000)
    seen = answers.label < 3
    workers = fitted(answers.take(seen), truth[seen], context[seen, :0])
    _, specificity = workers.rates(np.arange(4), 3, np.empty(0))
    assert specificity == pytest.approx([0.5, 0.9, 0.9, 0.9], abs=0.06)


def test_local_expertise_is_recovered():
    slope = np.array([1.0, -1.0, 0.0])
    answers, truth, context = simulate(lambda j, _, z, c: expit(1.5 + slope[j] * c), 3, 2, 6000)
    np.testing.assert_allclose(fitted(answers, truth, context).theta[:, 0, 2], slope, atol=0.2)


def test_evidence_is_the_log_likelihood_ratio():
    workers = WorkerHierarchy(1, 1, NO_KINDS)
    workers.theta[0, 0] = (logit(0.6) + logit(0.9)) / 2, (logit(0.6) - logit(0.9)) / 2
    answers = Answers.empty(2, 1, labels=1).with_rows(
        task=[0, 1], worker=[0, 0], label=[0, 0], value=[1, 0]
    )
    assert np.exp(workers.evidence(answers, np.empty((2, 0)))) == pytest.approx([6, 4 / 9])
