import itertools

import numpy as np
import pytest
from scipy.special import softmax

from macbook.aggregation import BCC, AutoAggregator, MajorityVote
from macbook.aggregation.auto_dependence import dependence, discount
from macbook.aggregation.auto_design import Design
from macbook.aggregation.auto_habits import Habits
from macbook.aggregation.auto_questions import AnswerKinds
from macbook.aggregation.scores import accuracy, micro_f1, nlpd
from macbook.answers import Answers
from macbook.crowds.planted import plant_communities
from macbook.errors import InputError


def one_accuracy(accuracies, n_classes):
    right = np.asarray(accuracies)[:, None, None]
    return np.where(np.eye(n_classes), right, (1 - right) / (n_classes - 1))


def crowd_of(accuracies, n_tasks=1000, per_task=5, n_classes=3, seed=0):
    matrices = one_accuracy(accuracies, n_classes)
    return plant_communities(matrices, len(matrices), n_tasks, per_task, seed=seed)


def multi_label(seed=0, n_tasks=300, n_workers=30, n_labels=8):
    """Workers whose misses and false alarms are the same for every label."""
    rng = np.random.default_rng(seed)
    truth = rng.random((n_tasks, n_labels)) < 0.2
    hit_rate, alarm_rate = rng.uniform(0.4, 1, n_workers), rng.uniform(0, 0.3, n_workers)
    task, turn, label = np.indices((n_tasks, 3, n_labels)).reshape(3, -1)
    worker = rng.random((n_tasks, n_workers)).argsort(axis=1)[task, turn]
    yes = rng.random(len(task)) < np.where(truth[task, label], hit_rate[worker], alarm_rate[worker])
    names = Answers.empty(n_tasks, n_workers, labels=n_labels)
    return names.with_rows(task=task, worker=worker, label=label, value=yes), truth


def test_planted_confusion_matrices_are_recovered():
    crowd = plant_communities(4, n_workers=12, n_tasks=4000)
    model = AutoAggregator().fit(crowd.answers)
    assert np.abs(model.confusion_ - crowd.confusion).max() < 0.08


@pytest.mark.parametrize(
    ("accuracies", "per_task", "n_classes"),
    [
        (np.linspace(0.5, 0.95, 30), 2, 3),
        (np.linspace(0.5, 0.95, 30), 4, 20),
        (np.r_[[0.85] * 12, [0.25] * 18], 5, 4),
        (np.r_[[0.8] * 22, [0.15] * 8], 5, 2),
        (np.full(600, 0.75), 3, 2),
    ],
    ids=["two answers", "many classes", "spammers", "adversaries", "occasional equals"],
)
def test_it_comes_close_to_knowing_the_workers_and_knows_its_own_error(
    accuracies, per_task, n_classes
):
    crowd = crowd_of(accuracies, 1500, per_task, n_classes)
    answers, posterior = crowd.answers, AutoAggregator().fit(crowd.answers).posterior_
    scores = np.zeros_like(posterior)
    np.add.at(scores, answers.task, np.log(crowd.confusion[answers.worker, :, answers.value]))
    assert nlpd(posterior, crowd.truth) < nlpd(softmax(scores, axis=1), crowd.truth) + 0.06
    ratio = (1 - posterior.max(axis=1).mean()) / (1 - accuracy(posterior, crowd.truth))
    assert 0.75 < ratio < 1.33


@pytest.mark.parametrize("n_classes", [2, 5])
def test_lone_answers_are_believed_as_the_prior_says(n_classes):
    answers = crowd_of(np.full(20, 0.9), per_task=1, n_classes=n_classes).answers
    model = AutoAggregator().fit(answers)
    assert model.predict().equals(MajorityVote().fit_predict(answers))
    expected = Design().knows + (1 - Design().knows) / n_classes
    assert model.posterior_.max(axis=1).mean() == pytest.approx(expected, abs=0.01)


def test_lone_ticks_of_rare_labels_are_neither_dismissed_nor_certain():
    answers, _ = multi_label()
    answers = answers.take(np.arange(len(answers)) // 8 % 3 == 0)
    model = AutoAggregator().fit(answers)
    assert model.predict().equals(MajorityVote().fit_predict(answers))
    assert 0.05 < model.posterior_.min() < model.posterior_.max() < 0.8


@pytest.mark.parametrize(
    ("kinds", "n_workers", "per_task"), [(3, 120, 2), (3, 120, 3), (4, 1200, 6)]
)
def test_favourite_answers_do_not_pass_for_one_dominant_class(kinds, n_workers, per_task):
    crowd = plant_communities(kinds, n_workers, answers_per_task=per_task)
    model, vote = (model.fit(crowd.answers) for model in (AutoAggregator(), MajorityVote()))
    assert model.class_shares_.max() < 0.55
    assert accuracy(model.posterior_, crowd.truth) > accuracy(vote.posterior_, crowd.truth)


def test_rare_false_alarms_do_not_dwindle_to_none():
    rng = np.random.default_rng(0)
    truth = rng.random((500, 6)) < 0.2
    task, worker, label = np.indices((500, 3, 6)).reshape(3, -1)
    yes = rng.random(len(task)) < np.where(truth[task, label], 0.6, 0.02)
    names = Answers.empty(500, 3, labels=6)
    model = AutoAggregator().fit(names.with_rows(task=task, worker=worker, label=label, value=yes))
    assert np.array(model.confusion_)[:, :, 0, 1].mean() == pytest.approx(0.02, abs=0.01)


def test_strengths_follow_the_spread_of_the_workers():
    rng = np.random.default_rng(0)
    for strength in (4, 40):
        crowd = crowd_of(rng.beta(0.75 * strength, 0.25 * strength, 300), 3000, per_task=7)
        learned = AutoAggregator().fit(crowd.answers).strengths_["skill"]
        assert strength / 1.5 < learned < strength * 1.5


def test_workers_who_err_together_are_noticed_and_trusted_less():
    crowd = crowd_of(np.full(30, 0.85), 1500, per_task=9)
    answers, rng = crowd.answers, np.random.default_rng(0)
    assert AutoAggregator().fit(answers).dependence_ < 0.2
    # Each task has a look-alike class, which draws some share of its answers.
    lure, pull = (crowd.truth + rng.integers(1, 3, 1500)) % 3, rng.beta(0.5, 2, 1500)
    lured = rng.random(len(answers)) < pull[answers.task]
    value = np.where(lured, lure[answers.task], answers.value)
    answers = answers.with_rows(
        task=answers.task, worker=answers.worker, label=answers.label, value=value
    )
    model = AutoAggregator().fit(answers)
    assert model.dependence_ > 0.8
    assert nlpd(model.posterior_, crowd.truth) < 0.8 * nlpd(
        BCC().fit(answers).posterior_, crowd.truth
    )
    assert np.abs(model.predict_proba(answers).to_numpy() - model.posterior_).max() < 0.05


def test_the_dependence_statistic_is_the_sum_over_pairs():
    answers = crowd_of([0.6, 0.7, 0.8, 0.9], n_tasks=12, per_task=3).answers
    kinds, rng = AnswerKinds(answers), np.random.default_rng(0)
    skill, posterior = rng.uniform(0.5, 0.9, (4, 3)), rng.dirichlet(np.ones(3), 12)
    observed, if_identical = np.zeros(12), 0.0
    for pair in map(list, itertools.permutations(range(len(answers)), 2)):
        task, other = answers.task[pair]
        if task == other:
            expected = skill[answers.worker[pair]]
            residuals = np.eye(3)[answers.value[pair]] - expected
            observed[task] += posterior[task] @ residuals.prod(axis=0)
            if_identical += posterior[task] @ np.sqrt(expected * (1 - expected)).prod(axis=0)
    z = observed.sum() / np.sqrt(np.sum(observed**2) + (0.005 * if_identical) ** 2)
    found = dependence(kinds, skill[kinds.worker], posterior)
    assert found == pytest.approx(1 / (1 + np.exp(4 - 2 * z)))


@pytest.mark.parametrize("seed", range(3))
def test_the_discount_keeps_the_winner_and_never_adds_confidence(seed):
    rng = np.random.default_rng(seed)
    posterior, prior = rng.dirichlet(np.full(4, 0.3), (2, 500))
    n_answers = rng.integers(0, 10, 500)
    softer = discount(posterior, prior, n_answers, 0.4)
    assert np.array_equal(softer.argmax(axis=1), posterior.argmax(axis=1))
    assert (softer.max(axis=1) <= posterior.max(axis=1) + 1e-12).all()
    assert np.allclose(softer[n_answers < 2], posterior[n_answers < 2])


def test_the_discount_spares_the_prior_and_certainty():
    prior = np.array([[0.99, 0.01]] * 2)
    softer = discount(np.array([[99 * 16, 1], [1585, 0]]) / 1585, prior, np.array([3, 3]), 0.5)
    assert softer == pytest.approx(np.array([[99 * 4 / 397, 1 / 397], [1, 0]]))


def test_an_answer_does_not_vouch_for_itself():
    answers = crowd_of(np.linspace(0.5, 0.9, 60), n_tasks=20, per_task=3).answers
    assert np.bincount(answers.worker).max() == 1
    habits = Habits(AnswerKinds(answers), np.ones(20, dtype=bool), Design())
    habits.count(np.random.default_rng(0).dirichlet(np.ones(3), 20))
    as_newcomer = habits.confusion()[0, -1].diagonal()
    assert np.allclose(habits.of_kinds()[0], as_newcomer)


def test_habits_are_shared_across_labels():
    answers, truth = multi_label()
    shared, apart = (model.fit(answers).posterior_ for model in (AutoAggregator(), BCC()))
    assert micro_f1(shared, truth) > micro_f1(apart, truth) + 0.02


def test_a_worker_is_known_on_a_label_that_they_never_answered():
    answers, _ = multi_label()
    model = AutoAggregator().fit(answers.take((answers.label > 0) | (answers.worker >= 15)))
    unseen, seen = (model.fits_[label].recall[:15, 0] for label in (0, 1))
    assert np.corrcoef(unseen, seen)[0, 1] > 0.9


def test_a_prior_for_each_task_takes_the_place_of_the_class_shares():
    crowd = crowd_of(np.full(10, 0.7), n_tasks=300, per_task=2)
    answers = crowd.answers.take(crowd.answers.task > 0)
    prior = np.where(np.eye(3)[crowd.truth], 0.8, 0.1)
    model = AutoAggregator().fit(answers, prior=prior)
    assert model.posterior_[0] == pytest.approx(prior[0])
    plain = AutoAggregator().fit(answers).posterior_
    assert accuracy(model.posterior_, crowd.truth) > accuracy(plain, crowd.truth) + 0.1

    model.partial_fit(Answers.empty(["new"], 1, classes=3))
    assert model.posterior_[0] == pytest.approx(prior[0])
    assert model.posterior_[-1] == pytest.approx(model.class_shares_)
    assert np.array_equal(model.fit(answers).posterior_, plain)


def test_a_multi_label_prior_is_the_probability_of_yes():
    prior = np.array([[0.9, 0.2, 0.6], [0.1, 0.5, 0.3]])
    model = AutoAggregator().fit(Answers.empty(2, 1, labels=3), prior=prior)
    assert model.posterior_ == pytest.approx(prior)


@pytest.mark.parametrize("prior", [np.ones((2, 3)), np.full((3, 2), 1.5), np.full((3, 2), np.nan)])
def test_an_unusable_prior_is_refused(prior):
    with pytest.raises(InputError, match=r"shape \(3, 2\)"):
        AutoAggregator().fit(Answers.empty(3, 1, classes=2), prior=prior)


def test_a_flawless_crowd_stays_finite():
    crowd = crowd_of(np.ones(3), n_tasks=20_000, per_task=3)
    model = AutoAggregator().fit(crowd.answers)
    assert nlpd(model.posterior_, crowd.truth) < 1e-3
    assert (model.confusion_ > 0).all()


def test_checking_only_the_ticks_does_not_turn_the_crowd_upside_down():
    errors = []
    for seed in range(6):
        answers, truth = multi_label(seed, n_tasks=75, n_workers=12, n_labels=4)
        turn, said = np.indices((75, 3, 4))[1], answers.value.reshape(75, 3, 4)
        answers = answers.take(((turn == 0) | ((turn == 1) & (said[:, :1] == 1))).ravel())
        model = AutoAggregator().fit(answers)
        assert all(fit.recall.mean() > 0.55 for fit in model.fits_)
        errors.append(np.mean((model.posterior_ > 0.5) != truth) / truth.mean())
    assert np.mean(errors) < 0.85, "It should make fewer errors than saying no to everything."
