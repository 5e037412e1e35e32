import numpy as np
import pytest
from scipy.stats import kstest
from sklearn.linear_model import LogisticRegression

from macbook.crowds import CROWD_KINDS, simulate_crowd
from macbook.crowds.noise import keyed_uniform
from macbook.datasets import load_dataset, make_multilabel
from macbook.errors import InputError

DATA = make_multilabel(1500, 4, 2, random_state=0)


def crowd_and_rights(kind, **options):
    crowd = simulate_crowd(DATA.features, DATA.labels, kind, random_state=0, **options)
    answers = crowd.answer(*np.indices((1500, 2, crowd.n_workers)))
    return crowd, answers == DATA.labels[:, :, None]


def test_keyed_draws_are_uniform_and_unrelated():
    draws = keyed_uniform(3, *np.indices((4000, 3)))
    assert kstest(draws.ravel(), "uniform").pvalue > 0.001
    columns = np.column_stack(
        [draws, np.roll(draws[:, 0], 1), keyed_uniform(4, np.arange(4000), 0)]
    )
    assert np.abs(np.corrcoef(columns.T) - np.eye(5)).max() < 0.06


@pytest.mark.parametrize("kind", CROWD_KINDS)
def test_asking_again_in_any_order_gives_the_same_answer(kind):
    crowd, right = crowd_and_rights(kind)
    queries = np.random.default_rng(0).integers(0, right.shape, (200, 3)).T
    again = simulate_crowd(DATA.features, DATA.labels, kind, random_state=0).answer(*queries)
    np.testing.assert_array_equal(again == DATA.labels[*queries[:2]], right[*queries])
    assert right.mean() == pytest.approx(
        crowd.true_expertise(*np.indices(right.shape)).mean(), abs=0.015
    )


def test_each_of_the_papers_annotators_is_flawless_on_one_band_of_probability():
    crowd, right = crowd_and_rights("paper", n_workers=4, noise=0.3)
    own = crowd.region[:, :, None] == np.arange(4)
    assert right[own].all() and own.any(axis=(0, 1)).all()
    assert right[~own].mean() == pytest.approx(0.7, abs=0.015)
    peer = LogisticRegression(solver="liblinear").fit(DATA.features, DATA.labels[:, 0])
    along = crowd.region[peer.decision_function(DATA.features).argsort(), 0]
    assert np.count_nonzero(np.diff(along)) == 3


@pytest.mark.parametrize(
    ("kind", "on_yes", "on_no"), [("missers", 0.6, 0.98), ("overtickers", 0.98, 0.6)]
)
def test_one_sided_crowds(kind, on_yes, on_no):
    _, right = crowd_and_rights(kind)
    assert right[DATA.labels == 1].mean() == pytest.approx(on_yes, abs=0.03)
    assert right[DATA.labels == 0].mean() == pytest.approx(on_no, abs=0.03)


def test_shares_of_spammers_and_adversaries():
    accuracy = np.sort(crowd_and_rights("spammers")[1].mean(axis=(0, 1)))
    assert np.allclose(accuracy[:3], 0.5, atol=0.03) and (accuracy[3:] > 0.72).all()
    accuracy = np.sort(crowd_and_rights("adversaries")[1].mean(axis=(0, 1)))
    assert accuracy[0] == pytest.approx(0.25, abs=0.03) and (accuracy[1:] > 0.72).all()


@pytest.mark.parametrize("kind", ["occasional", "communities"])
def test_large_crowds_offer_five_workers_a_task(kind):
    crowd, _ = crowd_and_rights(kind)
    assert (crowd.available.sum(axis=1) == 5).all()
    assert crowd.available.sum(axis=0).max() < 120


def test_a_label_that_never_applies_still_gets_annotators():
    crowd = simulate_crowd(DATA.features, DATA.labels * [1, 0], random_state=0)
    assert not crowd.answer(np.arange(1500), 1, 0).any()


@pytest.mark.parametrize(
    "options",
    [{"kind": "mob"}, {"n_workers": 0}, {"noise": 1.5}, {"kind": "spammers", "n_workers": 1}],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError):
        simulate_crowd(DATA.features, DATA.labels, **options)


def test_the_papers_crowd_does_not_rest_on_the_last_bit():
    data = load_dataset("collages")
    nudged = data.features * (1 - 1e-12 * np.random.default_rng(0).random(data.features.shape))
    questions = np.indices((len(data.labels), 6, 3)).reshape(3, -1)
    first, second = (
        simulate_crowd(features, data.labels, "paper", random_state=0).answer(*questions)
        for features in (data.features, nudged)
    )
    np.testing.assert_array_equal(first, second)
