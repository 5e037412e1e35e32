"""Community BCC finds what was planted."""

from functools import partial

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from macbook.aggregation import BCC, CommunityBCC, Questions
from macbook.aggregation.community.search import Search
from macbook.answers import Answers
from macbook.crowds import simulate_awkward
from macbook.crowds.planted import plant_communities
from macbook.errors import InputError
from macbook.metrics import accuracy


@pytest.mark.parametrize("inference", ["propagation", "variational"])
def test_recovers_planted_communities(inference):
    crowd = plant_communities(3, n_workers=45, n_tasks=400)
    model = CommunityBCC(inference=inference).fit(crowd.answers)
    found = model.workers_table()["community"]
    assert model.n_communities_ == 3
    assert adjusted_rand_score(crowd.community, found) > 0.9
    assert np.abs(model.community_confusion_[found] - crowd.confusion).mean() < 0.04
    assert (found[crowd.community == 0] == 0).all(), "the most accurate community comes first"
    assert np.allclose(model.community_sizes_, 10 + 15, atol=1)
    curve = model.evidence_curve_
    chosen_noise = curve["noise_precision"] == model.noise_precision_
    assert curve["communities"][chosen_noise].tolist() == [1, 2, 3, 4, 5]
    assert curve["log_evidence"].max() == model.log_evidence_
    assert (np.linalg.eigvalsh(model.community_score_covariance_) > 0).all()


def test_workers_with_many_answers_do_not_inflate_the_count():
    crowd = plant_communities(2, 12, 2000, 6, n_classes=3, noise_precision=5)
    assert CommunityBCC(range(1, 4)).fit(crowd.answers).n_communities_ == 2


def test_communities_rescue_workers_with_few_answers():
    crowd = plant_communities(3, n_workers=480, n_tasks=400)
    with_communities, without = (
        accuracy(model.fit(crowd.answers).posterior_, crowd.truth)
        for model in (CommunityBCC(3), BCC())
    )
    assert with_communities > without + 0.1


@pytest.mark.parametrize("noise", [1.0, 5.0, 50.0])
def test_evidence_finds_the_noise_precision(noise):
    crowd = plant_communities(1, 40, 1500, 6, n_classes=3, noise_precision=noise)
    model = CommunityBCC(1, noise_precision="auto").fit(crowd.answers)
    assert noise / 3 < model.noise_precision_ < noise * 3


def test_communities_with_their_own_priors_keep_their_places():
    crowd = plant_communities(2, n_workers=20, n_tasks=150)
    for means in ([(0, 0), (3, 0)], [(3, 0), (0, 0)]):
        model = CommunityBCC(2, score_means=means, score_precision=[5, 5]).fit(crowd.answers)
        careful = model.workers_table()["community"][crowd.community == 0]
        assert (careful == means.index((3, 0))).all()


def test_a_stranger_is_an_average_member():
    crowd = plant_communities(2, n_workers=20, n_tasks=300)
    model = CommunityBCC(2).fit(crowd.answers)
    assert np.allclose(model.worker_confusion("stranger"), crowd.confusion.mean(axis=0), atol=0.07)


def test_warm_starts_are_short_and_search_again_as_answers_grow():
    answers = plant_communities(2, n_workers=20, n_tasks=200).answers
    model = CommunityBCC(noise_precision=5).fit(answers.take(slice(12)))
    assert model.n_communities_ == 1
    assert model.partial_fit(answers.take(slice(12, -1))).n_communities_ == 2
    cold = len(model.bounds_)
    assert len(model.partial_fit(answers.take([-1])).bounds_) <= cold / 2


def test_restarts_are_seeded_and_do_no_harm():
    answers = plant_communities(4, n_workers=40, n_tasks=150).answers
    one, again, other = (CommunityBCC(4, n_init=1, random_state=s).fit(answers) for s in (1, 1, 2))
    assert one.bounds_ == again.bounds_ != other.bounds_
    many = CommunityBCC(4, n_init=6, random_state=1).fit(answers)
    assert many.log_evidence_ > one.log_evidence_ - 0.5


def test_refuses_more_scores_than_memory_holds():
    with pytest.raises(InputError, match="limit of 20,000,000"):
        CommunityBCC(4).fit(Answers.empty(10, 1000, classes=100))


def test_escapes_a_solution_whose_classes_are_all_shifted():
    crowd = plant_communities(4, n_workers=40, n_tasks=300)
    shifted = np.eye(4)[(crowd.truth + 1) % 4]
    problem = partial(CommunityBCC()._problem, Questions(crowd.answers))
    search = Search(problem, shifted, seed=0, n_init=1, max_iter=200, tol=1e-5)
    run = search.run([4], [5.0], stop_early=False)
    assert accuracy(run.state.posterior, crowd.truth) > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_one_loose_community_is_not_reported_as_many(seed):
    crowd = plant_communities(1, 30, 600, n_classes=3, seed=seed, noise_precision=1)
    model = CommunityBCC().fit(crowd.answers)
    assert (model.n_communities_, model.noise_precision_ <= 2) == (1, True)


def test_one_prolific_poor_worker_does_not_set_the_truth():
    crowd = simulate_awkward("prolific")
    assert accuracy(CommunityBCC().fit(crowd.answers).posterior_, crowd.gold) > 0.75
