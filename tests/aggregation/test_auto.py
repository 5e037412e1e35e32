import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from macbook.aggregation import BCC, AutoAggregator, MajorityVote
from macbook.aggregation.auto.dependence import discounted, shared_error_score
from macbook.aggregation.pooling import Pooling
from macbook.aggregation.questions import Questions
from macbook.answers import Answers
from macbook.campaign import Campaign
from macbook.crowds import AWKWARD_KINDS, simulate_awkward
from macbook.crowds.planted import plant_communities
from macbook.errors import InputError, InputWarning
from macbook.io.gold import read_truths
from macbook.io.reading import Reading
from macbook.metrics import accuracy, micro_f1, nlpd

CASES = Path(__file__).parents[1] / "cases/crowds"
pytestmark = pytest.mark.filterwarnings("ignore::macbook.InputWarning")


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
    crowd = plant_communities(3, n_workers=12, n_tasks=4000)
    model = AutoAggregator().fit(crowd.answers)
    assert np.abs(model.confusion_ - crowd.confusion).max() < 0.08


def test_a_workers_own_confusions_show_although_no_skill_or_bias_describes_them():
    crowd = plant_communities(4, n_workers=12, n_tasks=4000)
    one_too_high = AutoAggregator().fit(crowd.answers).confusion_[crowd.community == 3]
    assert one_too_high[:, [0, 1, 2, 3], [1, 2, 3, 0]].min() > 0.55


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
    # Where much of the crowd is no better than chance, `auto` expects shared mistakes too, and
    # hedges against them. These simulated workers share none, so it overstates their error.
    assert 0.75 < ratio < (1.5 if np.min(accuracies) <= 1 / n_classes and per_task > 2 else 1.33)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_lone_answers_are_believed_as_the_prior_says(n_classes):
    answers = crowd_of(np.full(20, 0.9), per_task=1, n_classes=n_classes).answers
    model = AutoAggregator().fit(answers)
    assert model.predict().equals(MajorityVote().fit_predict(answers))
    assert model.posterior_.max(axis=1).mean() == pytest.approx(0.7 + 0.3 / n_classes, abs=0.01)


def test_lone_ticks_of_rare_labels_are_neither_dismissed_nor_certain():
    answers, truth = multi_label()
    answers = answers.take(np.arange(len(answers)) // 8 % 3 == 0)
    model, vote = (model.fit(answers).posterior_ for model in (AutoAggregator(), MajorityVote()))
    assert micro_f1(model, truth) > micro_f1(vote, truth) - 0.03
    # By the prior, a lone tick is right 0.7 + 0.3 × 0.25 of the time. Each worker's ticks also have
    # a rate, and a tick from one who seldom ticks counts for somewhat more than that.
    assert 0.05 < model.min() < model.max() < 0.9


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


def test_the_score_of_shared_errors_is_a_sum_over_pairs():
    answers, rng = crowd_of([0.6, 0.7, 0.8, 0.9], 12, per_task=3).answers, np.random.default_rng(0)
    recall, posterior = rng.uniform(0.5, 0.9, (4, 3)), rng.dirichlet(np.ones(3), 12)
    products, variance = np.zeros(12), 0.0
    for pair in map(list, itertools.permutations(range(len(answers)), 2)):
        task, other = answers.task[pair]
        if task == other:
            residuals = np.eye(3)[answers.value[pair]] - recall[answers.worker[pair]]
            products[task] += posterior[task] @ residuals.prod(axis=0)
            variance += 2 * posterior[task] @ (recall * (1 - recall))[answers.worker[pair]].prod(0)
    found = shared_error_score(Pooling(Questions(answers)), recall, posterior)
    assert found == pytest.approx(products.sum() / np.sqrt(max(products @ products, variance)))


def test_the_discount_keeps_the_winner_and_never_adds_confidence():
    rng = np.random.default_rng(0)
    posterior, n_answers = rng.dirichlet(np.full(4, 0.3), 500), rng.integers(0, 10, 500)
    softer = discounted(posterior, n_answers, 0.4)
    assert np.array_equal(softer.argmax(axis=1), posterior.argmax(axis=1))
    assert (softer.max(axis=1) <= posterior.max(axis=1) + 1e-12).all()
    assert np.allclose(softer[n_answers < 2], posterior[n_answers < 2])


def test_workers_are_shared_across_labels():
    answers, truth = multi_label()
    shared, apart = (model.fit(answers).posterior_ for model in (AutoAggregator(), BCC()))
    assert micro_f1(shared, truth) > micro_f1(apart, truth) + 0.02


def test_a_worker_is_known_on_a_label_that_they_never_answered():
    answers, _ = multi_label()
    model = AutoAggregator().fit(answers.take((answers.label > 0) | (answers.worker >= 15)))
    unseen, seen = (model.confusion_[label][:15, 0, 0] for label in (0, 1))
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


@pytest.mark.parametrize("kind", AWKWARD_KINDS)
def test_it_keeps_up_with_the_vote_on_awkward_crowds(kind):
    leads = []
    for seed in range(10, 15):
        crowd = simulate_awkward(kind, seed=seed)
        model, vote = (m.fit(crowd.answers).posterior_ for m in (AutoAggregator(), MajorityVote()))
        leads.append(accuracy(model, crowd.gold.to_numpy()) - accuracy(vote, crowd.gold.to_numpy()))
    assert np.mean(leads) > -0.03


@pytest.mark.parametrize(
    ("kind", "cause"),
    [("copiers", "Workers 0 and 1 .* copies"), ("teams", "Separate teams"), ("routing", "routed")],
)
def test_what_the_answers_cannot_settle_gets_a_warning(kind, cause):
    for seed in range(5):
        with pytest.warns(InputWarning, match=cause):
            AutoAggregator().fit(simulate_awkward(kind, n_tasks=400, seed=seed).answers)


def test_ordinary_crowds_seldom_get_a_warning():
    rng, warned = np.random.default_rng(0), 0
    for seed in range(80):
        n_workers, n_classes = rng.choice([5, 10, 30, 200]), rng.choice([2, 3, 5])
        accuracies = rng.uniform(0.55, 0.97, n_workers)
        crowd = crowd_of(accuracies, rng.choice([100, 500]), rng.integers(2, 6), n_classes, seed)
        warned += bool(AutoAggregator().fit(crowd.answers, crowd.gold[:50]).warnings_)
    assert warned <= 4


def test_constant_answerers_are_no_copiers_and_get_few_questions():
    table = simulate_awkward("ordinary", 300).answers.to_frame()
    table.loc[table["worker"] < 12, "label"] = 0
    campaign = Campaign(table)
    assert campaign.aggregator.warnings_ == []
    assert (campaign.suggest(100)["worker"] < 12).mean() < 0.1


def test_a_worker_who_copies_four_answers_in_five_is_found():
    answers = simulate_awkward("copiers").answers
    value = answers.value.reshape(-1, 5).copy()
    value[::15, 1] = 1 - value[::15, 1]
    model = AutoAggregator().fit(answers.to_frame().assign(label=value.ravel()))
    assert model.warnings_[0].startswith("Workers 0 and 1 agree")


@pytest.mark.parametrize("case", sorted(CASES.iterdir()), ids=lambda path: path.name)
def test_a_crowd_that_has_fooled_models_is_survived(case):
    model, vote = (m.fit(case / "answers.csv") for m in (AutoAggregator(), MajorityVote()))
    truth = model.answers_.encode_gold(read_truths(case / "gold.csv", model.answers_, Reading()))[
        :, 0
    ]
    assert accuracy(model.posterior_, truth) > accuracy(vote.posterior_, truth) - 0.03


@pytest.mark.parametrize("use", ["gold", "score_against"])
def test_gold_that_refutes_the_estimate_is_reported(use):
    crowd = simulate_awkward("ordinary")
    other_rules = 0 * crowd.gold[:40]
    with pytest.warns(InputWarning, match="refute the estimated error"):
        assert "Warning: The gold" in Campaign(crowd.answers, **{use: other_rules}).summary()
    assert "Warning" not in Campaign(crowd.answers, **{use: crowd.gold[:40]}).summary()


@pytest.mark.parametrize("seed", range(3))
def test_a_second_under_ticker_does_no_harm(seed):
    rng = np.random.default_rng(seed)
    truth = rng.random((400, 6)) < 0.25
    task, turn, label = np.indices((400, 2, 6)).reshape(3, -1)
    worker = rng.random((400, 20)).argsort(axis=1)[task, turn]
    hit_rate = np.where(np.arange(20) < 16, 0.5, 0.9)[worker]
    yes = rng.random(len(task)) < np.where(truth[task, label], hit_rate, 0.02)
    two = Answers.empty(400, 20, labels=6).with_rows(
        task=task, worker=worker, label=label, value=yes
    )
    scores = [
        micro_f1(AutoAggregator().fit(a).posterior_, truth) for a in (two.take(turn == 0), two)
    ]
    assert scores[1] > scores[0] + 0.05


def test_many_classes_need_no_matrices_until_asked():
    rows = np.arange(1200)
    table = pd.DataFrame({"task": rows // 3, "worker": rows, "label": rows // 3})
    model = AutoAggregator().fit(Answers.from_frame(table))
    assert model.predict().tolist() == list(range(400))
    assert model.workers_table()["accuracy"].between(0.5, 1).all()
    with pytest.raises(InputError, match="1200 workers, 400 classes"):
        model.confusion(0)
