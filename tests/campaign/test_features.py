import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_circles

from macbook.campaign import Campaign
from macbook.crowds.rehearsal import rehearse
from macbook.datasets import make_multilabel


def noisy_answers(truth, n_classes, per_task, seed=0):
    """Six workers who are each right 70% of the time."""
    rng = np.random.default_rng(seed)
    task = np.repeat(np.arange(len(truth)), per_task)
    worker = (task + np.tile(np.arange(per_task), len(truth))) % 6
    slip = (rng.random(len(task)) > 0.7) * rng.integers(1, n_classes, len(task))
    return pd.DataFrame({"task": task, "worker": worker, "label": (truth[task] + slip) % n_classes})


def wrong(campaign, truth):
    labels = campaign.labels_table().sort_values("task")["label"].to_numpy()
    return labels != truth[: len(labels)]


@pytest.mark.parametrize("method", ["auto", "bcc"])
def test_features_mend_answered_digits_and_predict_the_rest(method):
    features, truth = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(truth))[:260]
    features, truth = features[order], truth[order]
    answers = noisy_answers(truth[:200], 10, per_task=2)
    helped = wrong(Campaign(answers, features=features, method=method), truth)
    assert helped[:200].mean() < wrong(Campaign(answers, method=method), truth).mean() / 2
    assert helped[200:].mean() < 0.25


@pytest.mark.parametrize("method", ["auto", "mv", "ds", "cbcc"])
def test_a_boundary_that_is_not_straight_is_learned_by_every_method(method):
    features, truth = make_circles(240, noise=0.05, factor=0.4, random_state=0)
    campaign = Campaign(noisy_answers(truth[:200], 2, 3), features=features, method=method)
    # Dawid-Skene judges its workers with no prior and no help from the features. From 100 answers
    # each it misjudges them, and so hands the classifier poorer labels than the others do.
    assert wrong(campaign, truth)[200:].mean() < (0.3 if method == "ds" else 0.15)
    assert "predicted from the features" in campaign.summary()


def test_a_handful_of_answers_is_enough_to_guess_the_rest():
    truth = np.arange(20) % 2
    features = truth[:, None] + np.random.default_rng(0).normal(0, 0.05, (20, 2))
    answers = pd.DataFrame({"task": range(10), "worker": "ann", "label": truth[:10]})
    assert not wrong(Campaign(answers, features=features), truth).any()


def test_multilabel_features_predict_unanswered_tasks_from_gold_alone():
    data = make_multilabel(200, 6, 3, difficulty=0.05, random_state=0)
    gold = pd.DataFrame(data.labels[:140], columns=list("xyz")).rename_axis("task")
    labels = Campaign(labels=list("xyz"), features=data.features, gold=gold).labels_table()
    predicted = labels.pivot(index="task", columns="label", values="answer").to_numpy()
    assert (predicted[:140] == data.labels[:140]).all()
    assert (predicted[140:] != data.labels[140:]).mean() < data.labels.mean() / 2


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_features_of_pure_noise_change_nothing(multilabel, seed):
    world = rehearse(80, multilabel=multilabel, seed=seed)
    answers = world.fill(world.random_questions(seed, evenly=True).head(2 * world.truth.size))
    # The simulator draws the truth from the stream `seed`, so noise from it would not be noise.
    rng = np.random.default_rng([seed, 99])
    noise = world.features * 0 + rng.normal(size=world.features.shape)
    campaign = Campaign(answers, features=noise)
    pd.testing.assert_frame_equal(campaign.labels_table(), Campaign(answers).labels_table())
    assert "overrule none" in campaign.summary()


@pytest.mark.parametrize("features", [np.ones((6, 2)), np.arange(6.0)[:, None] * 1e200])
def test_constant_or_huge_features_leave_probabilities_sound(features):
    campaign = Campaign(noisy_answers(np.arange(4) % 3, 3, 3), features=features)
    assert campaign.labels_table().filter(like="p_").sum(axis=1).tolist() == pytest.approx([1] * 6)
    assert len(campaign.suggest(3)) == 3
