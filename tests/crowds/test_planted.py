import numpy as np
import pytest

from macbook.crowds.planted import community_kinds, plant_communities
from macbook.errors import InputError


def test_the_four_kinds():
    careful, random, favourite, too_high = community_kinds(4)
    assert np.allclose(careful[1], [0.05, 0.85, 0.05, 0.05])
    assert np.allclose(random, 0.25)
    assert np.allclose(favourite, [0.7, 0.1, 0.1, 0.1])
    assert np.allclose(too_high[[0, 3]], [[0.1, 0.7, 0.1, 0.1], [0.7, 0.1, 0.1, 0.1]])


@pytest.mark.parametrize("n_classes", [2, 5])
def test_answers_follow_the_planted_matrices(n_classes):
    crowd = plant_communities(4, 40, 20_000, n_classes=n_classes)
    answers, counts = crowd.answers, np.zeros((4, n_classes, n_classes))
    np.add.at(
        counts, (crowd.community[answers.worker], crowd.truth[answers.task], answers.value), 1
    )
    assert np.allclose(counts / counts.sum(2, keepdims=True), crowd.community_confusion, atol=0.025)


def test_work_is_shared_evenly_and_never_repeated():
    crowd = plant_communities(4, n_workers=1200, n_tasks=1000)
    assert set(np.bincount(crowd.answers.worker)) == {5}
    assert set(np.bincount(crowd.community)) == {300}
    uneven = plant_communities(2, n_workers=7, n_tasks=50, answers_per_task=3).answers.to_frame()
    assert set(uneven.groupby("task")["worker"].nunique()) == {3}


def test_asking_repeats_the_table():
    crowd = plant_communities(3, 10, 50, noise_precision=2)
    again = crowd.answers.take(slice(None, None, -2))
    assert np.array_equal(crowd.answer(again.task, again.label, again.worker), again.value)


def test_noise_has_the_stated_precision():
    crowd = plant_communities(1, 4000, 1, n_classes=2, noise_precision=5)
    log_odds = np.log(crowd.confusion[:, 0, 0] / crowd.confusion[:, 0, 1])
    assert log_odds.var() == pytest.approx(2 / 5, rel=0.1)


@pytest.mark.parametrize(
    "settings",
    [{"communities": 5}, {"communities": [[[1, 1], [0, 1]]]}, {"n_workers": 3}, {"n_classes": 1}],
)
def test_refuses_an_impossible_crowd(settings):
    with pytest.raises(InputError):
        plant_communities(**settings)
