"""Posteriors and evidence against enumeration, and against sampling from the model's story."""

from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, log_expit, logsumexp, softmax
from scipy.stats import norm

from macbook.aggregation import BCC, CommunityBCC, DawidSkene
from macbook.crowds.planted import plant_communities

INFERENCES = ["propagation", "variational"]


def distance(first, second):
    """Mean total variation between rows."""
    return np.abs(first - second).sum(axis=-1).mean() / 2


def enumerate_bcc(answers, belief):
    """Sum over every labelling, with the Dirichlets integrated out."""
    n_classes = answers.n_classes
    prior = np.where(np.eye(n_classes), (n_classes - 1) * belief / (1 - belief), 1.0)
    truths = np.eye(n_classes)[list(product(range(n_classes), repeat=answers.n_tasks))]
    given = np.zeros((answers.n_tasks, answers.n_workers, n_classes))
    given[answers.task, answers.worker, answers.value] = 1
    rows = prior + np.einsum("sic,ija->sjca", truths, given)

    def log_beta(x):
        return gammaln(x).sum(axis=-1) - gammaln(x.sum(axis=-1))

    log_joint = (log_beta(rows) - log_beta(prior)).sum(axis=(1, 2))
    log_joint += log_beta(1 + truths.sum(axis=1)) - log_beta(np.ones(n_classes))
    weights = softmax(log_joint)
    confusion = np.tensordot(weights, rows / rows.sum(axis=-1, keepdims=True), axes=1)
    return logsumexp(log_joint), np.tensordot(weights, truths, axes=1), confusion


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("inference", INFERENCES)
def test_bcc_is_close_to_enumeration(inference, seed):
    answers = plant_communities(1, 4, 8, 4, n_classes=3, seed=seed).answers
    evidence, posterior, confusion = enumerate_bcc(answers, 0.8)
    model = BCC(worker_belief=0.8, inference=inference).fit(answers)
    gap = evidence - model.log_evidence_
    assert 0 < gap < 0.3 if inference == "variational" else abs(gap) < 0.05
    assert distance(model.posterior_, posterior) < (0.03 if inference == "variational" else 0.001)
    assert distance(model.confusion_, confusion) < 0.01


STORY = {
    "communities": 2,
    "noise_precision": 4.0,
    "score_means": [(2.5, 0.0), (0.3, 0.3)],
    "score_precision": [2.0, 4.0],
    "community_prior": [6.0, 3.0],
    "class_prior": [5.0, 3.0, 4.0],
}


def sample_community_bcc(answers, gold, n_draws=100_000):
    """Draw the parameters from the prior, and weigh each draw by the answers' probability."""
    rng, draws, n_workers = np.random.default_rng(0), np.arange(n_draws), answers.n_workers
    means = np.array([np.where(np.eye(3), on, off) for on, off in STORY["score_means"]])
    spread = np.array(STORY["score_precision"])[:, None, None] ** -0.5
    community_scores = means + spread * rng.normal(size=(n_draws, 2, 3, 3))
    sizes = rng.dirichlet(STORY["community_prior"], n_draws)
    community = (rng.random((n_draws, n_workers)) > sizes[:, :1]).astype(int)
    scores = community_scores[draws[:, None], community]
    scores += rng.normal(size=scores.shape) / np.sqrt(STORY["noise_precision"])
    confusion = softmax(scores, axis=-1)

    joint = np.tile(rng.dirichlet(STORY["class_prior"], n_draws), (answers.n_tasks, 1, 1))
    for task, worker, value in zip(answers.task, answers.worker, answers.value, strict=True):
        joint[task] *= confusion[:, worker, :, value]
    for task, truth in gold.items():
        joint[task] *= np.eye(3)[truth]
    by_task = joint.sum(axis=2)
    likelihood = by_task.prod(axis=0)
    weights = likelihood / likelihood.sum()
    assert 1 / np.sum(weights**2) > 500, "too few draws carry weight"
    return {
        "log_evidence_": np.log(likelihood.mean()),
        "posterior_": np.einsum("isc,is->ic", joint, weights / by_task),
        "memberships_": np.tensordot(weights, np.eye(2)[community], axes=1),
        "confusion_": np.tensordot(weights, confusion, axes=1),
        "community_confusion_": np.tensordot(weights, softmax(community_scores, axis=-1), axes=1),
        "community_scores_": np.tensordot(weights, community_scores, axes=1),
        "shares": weights @ sizes,
    }


@pytest.mark.parametrize("seed", range(3))
def test_community_bcc_is_close_to_sampling(seed):
    crowd = plant_communities(2, 4, 7, 3, n_classes=3, seed=seed)
    gold = dict(enumerate(crowd.truth[:3]))
    exact = sample_community_bcc(crowd.answers, gold)
    model = CommunityBCC(**STORY, tol=1e-9).fit(crowd.answers, gold)
    assert abs(exact["log_evidence_"] - model.log_evidence_) < 1
    assert distance(model.posterior_, exact["posterior_"]) < 0.05
    assert distance(model.memberships_, exact["memberships_"]) < 0.1
    assert distance(model.confusion_, exact["confusion_"]) < 0.05
    assert distance(model.community_confusion_, exact["community_confusion_"]) < 0.02
    assert np.abs(model.community_scores_ - exact["community_scores_"]).mean() < 0.05
    assert distance(model.community_sizes_ / model.community_sizes_.sum(), exact["shares"]) < 0.03

    # Mean field keeps its promise of a lower bound, and pays for it in sharpness.
    model.set_params(inference="variational").fit(crowd.answers, gold)
    assert 0 < exact["log_evidence_"] - model.log_evidence_ < 2.5
    assert distance(model.posterior_, exact["posterior_"]) < 0.2


@pytest.mark.parametrize("n_tasks", [4, 40, 4000])
@pytest.mark.parametrize("inference", INFERENCES)
def test_evidence_stays_tight_however_many_answers_a_worker_gives(inference, n_tasks):
    """With gold for every task, two classes and one community, quadrature is exact."""
    crowd = plant_communities(1, 3, n_tasks, 3, n_classes=2, noise_precision=5)
    answers, truth = crowd.answers, crowd.truth
    counts = np.zeros((3, 2, 2))
    np.add.at(counts, (answers.worker, truth[answers.task], answers.value), 1)
    odds = np.linspace(-9, 9, 1201)
    step = odds[1] - odds[0]
    exact = gammaln(1 + np.bincount(truth, minlength=2)).sum() - gammaln(2 + n_tasks)
    for c in range(2):
        # A difference of two scores has twice a score's variance.
        log_joint = norm.logpdf(odds, 1.5, np.sqrt(2)) + np.log(step)
        around = norm.logpdf(odds[:, None], odds, np.sqrt(2 / 5)) + np.log(step)
        for right, wrong in counts[:, c, [c, 1 - c]]:
            log_joint += logsumexp(around + right * log_expit(odds) + wrong * log_expit(-odds), 1)
        exact += logsumexp(log_joint)
    model = CommunityBCC(1, score_means=(1.5, 0), inference=inference, tol=1e-10)
    model.set_params(noise_precision=5, score_precision=1, class_prior=1)
    gap = exact - model.fit(answers, truth).log_evidence_
    assert 0 < gap < 0.3 if inference == "variational" else abs(gap) < 0.3


def test_dawid_skene_ends_at_a_fixed_point_of_em_in_plain_loops():
    answers = plant_communities(3, 6, 20, 3, n_classes=3).answers
    rows = list(zip(answers.task, answers.worker, answers.value, strict=True))
    model = DawidSkene(tol=1e-12).fit(answers)
    counts, joint = np.full((6, 3, 3), model.smoothing), np.tile(model.class_shares_, (20, 1))
    for task, worker, value in rows:
        counts[worker, :, value] += model.posterior_[task]
        joint[task] *= model.confusion_[worker, :, value]
    assert np.allclose(model.confusion_, counts / counts.sum(axis=2, keepdims=True), atol=1e-4)
    assert np.allclose(model.posterior_, joint / joint.sum(axis=1, keepdims=True))
