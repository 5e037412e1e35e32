"""MACE, GLAD, EBCC and mixed membership against enumeration, gradients and planted crowds."""

from itertools import product

import numpy as np
import pytest
from scipy.special import betaln, expit, gammaln, logsumexp

from macbook.aggregation import BCC, EBCC, GLAD, MACE, MixedMembership
from macbook.aggregation.mixed_membership import inference
from macbook.answers import Answers
from macbook.crowds import simulate_awkward
from macbook.crowds.planted import plant_communities
from macbook.metrics import nlpd

CROWD = plant_communities(3, n_workers=12, n_tasks=80, answers_per_task=5, n_classes=3)


def from_grid(said, n_classes):
    task, worker = np.indices(said.shape).reshape(2, -1)
    names = Answers.empty(*said.shape, classes=n_classes)
    return names.with_rows(task=task, worker=worker, label=0 * task, value=said.ravel())


def log_dirichlet_multinomial(prior, counts):
    total = gammaln(prior.sum()) - gammaln(prior.sum() + counts.sum())
    return total + np.sum(gammaln(prior + counts) - gammaln(prior))


@pytest.mark.parametrize("model", [MACE(), GLAD(), EBCC(n_init=1)], ids=repr)
@pytest.mark.parametrize("gold", [None, {0: 1, 1: 2}])
def test_the_objective_never_falls(model, gold):
    assert np.diff(model.set_params(tol=1e-8).fit(CROWD.answers, gold).bounds_).min() > -1e-8


def test_maces_bound_lies_just_below_the_enumerated_evidence():
    said, terms = np.array([[0, 0, 0], [1, 1, 0], [0, 0, 1]]), []
    for truth, knew in product(product(range(2), repeat=3), product([False, True], repeat=9)):
        knew = np.reshape(knew, (3, 3))
        if (said == np.array(truth)[:, None])[knew].all():
            term = 3 * np.log(0.5)
            for answers, known in zip(said.T, knew.T, strict=True):
                term += betaln(20 + known.sum(), 23 - known.sum()) - betaln(20, 20)
                guesses = np.bincount(answers[~known], minlength=2)
                term += log_dirichlet_multinomial(np.full(2, 10.0), guesses)
            terms.append(term)
    bound = MACE(competence_prior=20, tol=1e-12).fit(from_grid(said, 2)).bounds_[-1]
    assert 0 < logsumexp(terms) - bound < 0.2


def test_mace_recovers_planted_competence_and_strategies():
    rng = np.random.default_rng(0)
    competence, strategy = np.linspace(0, 0.9, 10), rng.dirichlet(np.ones(3), 10)
    knows = competence[:, None, None]
    crowd = plant_communities(knows * np.eye(3) + (1 - knows) * strategy[:, None], 10, 3000, 8)
    model = MACE().fit(crowd.answers)
    assert np.abs(model.competence_ - competence[crowd.community]).max() < 0.05
    assert np.abs(model.confusion(0) - crowd.confusion).max() < 0.05


def test_glad_ends_where_its_log_posterior_is_flat():
    answers = CROWD.answers

    def log_posterior(parameters):
        ability, log_ease = parameters[:12], parameters[12:]
        right = expit(ability[answers.worker] * np.exp(log_ease[answers.task]))[:, None]
        chances = np.where(answers.value[:, None] == np.arange(3), right, (1 - right) / 2)
        joint = np.full((80, 3), -np.log(3))
        np.add.at(joint, answers.task, np.log(chances))
        return logsumexp(joint, axis=1).sum() - np.sum((parameters - 1) ** 2) / 2

    model = GLAD(tol=1e-13, max_iter=5000).fit(answers)
    best = np.append(model.ability_, -np.log(model.difficulty_))
    assert model.bounds_[-1] == pytest.approx(log_posterior(best))
    slopes = [log_posterior(best + step) - log_posterior(best - step) for step in 1e-5 * np.eye(92)]
    assert np.abs(slopes).max() / 2e-5 < 1e-2


def test_glad_recovers_planted_abilities_and_difficulties():
    rng = np.random.default_rng(0)
    ability, ease, truth = (
        rng.normal(1, 1, 40),
        np.exp(rng.normal(0, 1, 300)),
        rng.integers(2, size=300),
    )
    is_right = rng.random((300, 40)) < expit(np.outer(ease, ability))
    model = GLAD().fit(from_grid(np.where(is_right, truth[:, None], 1 - truth[:, None]), 2))
    assert np.corrcoef(model.ability_, ability)[0, 1] > 0.95
    assert np.corrcoef(-np.log(model.difficulty_), np.log(ease))[0, 1] > 0.85


def test_ebcc_with_one_subtype_is_mean_field_bcc():
    ours = EBCC(1, tol=1e-10).fit(CROWD.answers)
    priors = {"worker_belief": 4 / 6, "class_prior": "votes"}
    theirs = BCC(**priors, inference="variational", tol=1e-10).fit(CROWD.answers)
    assert np.allclose(ours.posterior_, theirs.posterior_, atol=1e-5)
    assert ours.bounds_[-1] == pytest.approx(theirs.log_evidence_)


def test_ebcc_finds_a_subtype_on_which_some_workers_fail_together():
    rng = np.random.default_rng(0)
    truth, is_odd = rng.integers(2, size=1500), rng.random((1500, 1)) < 0.25
    is_right = rng.random((1500, 12)) < np.where(is_odd & (np.arange(12) < 3), 0.05, 0.85)
    answers = from_grid(np.where(is_right, truth[:, None], 1 - truth[:, None]), 2)
    plain, model = EBCC(1).fit(answers), EBCC(2).fit(answers)
    assert model.bounds_[-1] > plain.bounds_[-1] + 100
    odd = model.subtype_shares_.argmin(axis=1)
    assert model.subtype_shares_[[0, 1], odd] == pytest.approx([0.25, 0.25], abs=0.07)
    right_on_odd = model.subtype_confusion_[:, [0, 1], odd, [0, 1]].mean(axis=1)
    assert right_on_odd == pytest.approx([0.05] * 3 + [0.85] * 9, abs=0.08)


def test_mixed_membership_is_near_the_enumerated_mean_of_a_mixture():
    model = MixedMembership(concentration=1.5).fit(CROWD.answers)
    task = CROWD.answers.take(CROWD.answers.task == 0).reindex(tasks=[0])
    prior, rows = 1.5 * model.class_shares_, model.confusion_[task.worker, :, task.value]
    weights, means = [], []
    for perceived in product(range(3), repeat=5):
        counts = np.bincount(perceived, minlength=3)
        likelihood = rows[np.arange(5), perceived].prod()
        weights.append(np.exp(log_dirichlet_multinomial(prior, counts)) * likelihood)
        means.append((counts + prior) / 6.5)
    exact = np.average(means, axis=0, weights=weights)
    assert np.abs(model.predict_proba(task).to_numpy()[0] - exact).max() < 0.05


def test_mixed_membership_recovers_planted_mixtures():
    rng = np.random.default_rng(0)
    mixtures = rng.dirichlet(np.full(3, 0.5 / 3), 500)
    perceived = (rng.random((500, 20, 1)) > mixtures.cumsum(axis=1)[:, None, :2]).sum(axis=2)
    guesses = rng.random((500, 20)) < np.linspace(0, 0.8, 20)
    answers = from_grid(np.where(guesses, rng.integers(3, size=(500, 20)), perceived), 3)
    model, shares = MixedMembership().fit(answers), answers.counts()[:, 0] / 20
    assert np.abs(model.posterior_ - mixtures).mean() < 0.6 * np.abs(shares - mixtures).mean()
    planted = 1 - np.linspace(0, 0.8, 20) * 2 / 3
    assert np.abs(model.workers_table()["accuracy"] - planted).mean() < 0.06
    assert np.allclose(model.fits_[0].recall, np.diagonal(model.confusion_, axis1=1, axis2=2))


def test_mixed_membership_is_not_too_sure_where_workers_err_together():
    crowd = simulate_awkward("hard_tasks")
    mixed, plain = (
        nlpd(m.fit(crowd.answers).posterior_, crowd.gold) for m in (MixedMembership(), BCC())
    )
    assert mixed < 0.8 * plain


def test_blocks_and_single_precision_change_nothing_that_matters(monkeypatch):
    expected = MixedMembership().fit(CROWD.answers).posterior_
    monkeypatch.setattr(inference, "BLOCK_CELLS", 50)
    monkeypatch.setattr(inference, "SINGLE_PRECISION_CELLS", 0)
    assert np.allclose(MixedMembership().fit(CROWD.answers).posterior_, expected, atol=1e-4)
