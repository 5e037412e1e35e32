"""What BCC and Community BCC share, and Dawid-Skene where it applies."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from macbook.aggregation import BCC, CommunityBCC, DawidSkene, propagation
from macbook.answers import Answers
from macbook.crowds.planted import plant_communities
from macbook.datasets import load_crowd
from macbook.errors import InputError
from macbook.metrics import accuracy

BAYESIAN = [
    BCC(),
    BCC(inference="variational"),
    CommunityBCC(2),
    CommunityBCC(2, inference="variational"),
]


def awkward_answers(rng):
    n_tasks, n_workers, n_classes = map(int, rng.choice([1, 2, 3, 6, 15], size=3))
    task, worker = np.nonzero(rng.random((n_tasks, n_workers)) < rng.uniform(0.2, 1))
    truth, guess = rng.integers(n_classes, size=n_tasks), rng.integers(n_classes, size=len(task))
    value = np.where(rng.random(len(task)) < rng.random(), truth[task], guess)
    names = Answers.empty(n_tasks, n_workers, classes=n_classes)
    return names.with_rows(task=task, worker=worker, label=0 * task, value=value)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(20))
def test_a_bound_never_falls(seed):
    rng = np.random.default_rng(seed)
    answers = awkward_answers(rng) if seed % 4 else plant_communities(4, 30, 60, seed=seed).answers
    noise, precision = rng.choice([0.1, 1, 5, 100], size=2)
    for model in [
        DawidSkene(),
        BCC(inference="variational"),
        CommunityBCC(3, noise_precision=noise, score_precision=precision, inference="variational"),
    ]:
        model.set_params(max_iter=30, tol=0).fit(answers, gold={0: 0} if seed % 2 else None)
        assert len(model.bounds_) == 30
        assert np.diff(model.bounds_).min() > -1e-9


@pytest.mark.parametrize("inference", ["propagation", "variational"])
@pytest.mark.parametrize("name", ["cf", "ms", "sp"])
def test_bcc_matches_the_authors_program(name, inference):
    cache = Path(os.environ.get("MACBOOK_DATA", "absent"))
    path = cache.parent / "reference" / f"{name}-bcc-posterior.csv"
    if not path.exists():
        pytest.skip("the posteriors of the authors' program are not beside the data cache")
    theirs = pd.read_csv(path, index_col="task", dtype={"task": str})
    ours = BCC(inference=inference).fit(load_crowd(name).answers).predict_proba()
    ours = ours.rename(index=str).loc[theirs.index].rename(columns="p_{}".format)[theirs.columns]
    assert (ours.idxmax(axis=1) == theirs.idxmax(axis=1)).mean() >= 0.99
    limit = 0.06 if inference == "variational" else 0.005
    assert (ours - theirs).abs().sum(axis=1).mean() / 2 <= limit


@pytest.mark.parametrize("model", BAYESIAN, ids=repr)
def test_a_posterior_serves_as_a_prior(model):
    """Two batches in turn should come close to both at once, for the tasks and the evidence."""
    answers = plant_communities(2, 16, 240, 8, n_classes=3).answers
    table = answers.to_frame()
    early, late = table[(table["task"] < 220) & (table["worker"] > 0)], table[table["task"] >= 220]
    first, both = clone(model).fit(early), clone(model).fit(pd.concat([early, late]))
    second = clone(clone(model).set_params(prior=first.as_prior())).fit(late)

    def distance(fitted):
        return np.abs(fitted.predict_proba() - both.predict_proba()[220:]).mean(axis=None)

    assert len(second.posterior_) == 20
    assert distance(second) < min(0.005, distance(clone(model).fit(late)) / 3)
    assert first.log_evidence_ + second.log_evidence_ == pytest.approx(both.log_evidence_, abs=1)
    nothing = clone(model).set_params(prior=first.as_prior()).fit(first.answers_.take([]))
    assert nothing.log_evidence_ == pytest.approx(0, abs=0.01)
    assert np.allclose(nothing.confusion_, first.confusion_, atol=0.005)


def test_a_prior_must_suit_the_model():
    answers = plant_communities(1, 5, 20, 3, n_classes=2).answers
    earlier = CommunityBCC(2).fit(answers).as_prior()
    for model, given, message in [
        (BCC(prior=earlier), answers, "fitted BCC"),
        (CommunityBCC(3, prior=earlier), answers, "other communities"),
        (CommunityBCC(prior=earlier), answers.reindex(classes=range(3)), "class 2"),
    ]:
        with pytest.raises(InputError, match=message):
            model.fit(given)


@pytest.mark.parametrize("model", BAYESIAN, ids=repr)
def test_beliefs_before_any_answer(model):
    model = clone(model).set_params(worker_belief=0.6, class_prior={"b": 1, "c": 1, "a": 2})
    model.fit(Answers.empty(1, 1, classes="abc"))
    assert np.allclose(model.posterior_, [0.5, 0.25, 0.25])
    assert np.allclose(np.diag(model.worker_confusion("a stranger")), 0.6, atol=0.02)
    assert model.log_evidence_ == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("model", [BCC(), CommunityBCC(2)], ids=repr)
def test_one_answer_a_task_does_not_collapse_the_classes(model):
    crowd = plant_communities(2, 40, 1500, 1, noise_precision=1)
    taken_at_their_word = np.mean(crowd.answers.value == crowd.truth)
    assert (
        accuracy(clone(model).fit(crowd.answers).posterior_, crowd.truth)
        > taken_at_their_word - 0.02
    )


@pytest.mark.parametrize("model", [BCC(), CommunityBCC(2)], ids=repr)
def test_blocks_do_not_change_the_result(model, monkeypatch):
    crowd = plant_communities(2, 8, 60, 4, n_classes=2)
    answers = crowd.answers.take(np.random.default_rng(0).permutation(240)[:150])
    whole = clone(model).fit(answers, gold={59: 0})
    monkeypatch.setattr(propagation, "BLOCK_CELLS", 1)
    pieces = clone(model).fit(answers, gold={59: 0})
    assert np.allclose(pieces.posterior_, whole.posterior_)
    assert pieces.log_evidence_ == pytest.approx(whole.log_evidence_)


@pytest.mark.parametrize(
    "model",
    [
        DawidSkene(smoothing=0),
        DawidSkene(max_iter=0),
        DawidSkene(tol=-1),
        BCC(worker_belief=1),
        BCC(class_prior=[1, 2, 3]),
        BCC(class_prior={0: 1}),
        BCC(inference="gibbs"),
        CommunityBCC(communities=0),
        CommunityBCC(communities=2.5),
        CommunityBCC(communities="best"),
        CommunityBCC(communities=[]),
        CommunityBCC(communities=10**6),
        CommunityBCC(noise_precision=0),
        CommunityBCC(noise_precision=float("nan")),
        CommunityBCC(score_precision=-1),
        CommunityBCC(score_precision=[1, 2]),
        CommunityBCC(score_means=(1, 2, 3)),
        CommunityBCC(community_prior=0),
        CommunityBCC(n_init=0),
        CommunityBCC(random_state=-1),
    ],
    ids=repr,
)
def test_a_bad_setting_is_named(model):
    setting = repr(model).partition("(")[2].partition("=")[0]
    with pytest.raises(InputError, match=setting):
        model.fit(plant_communities(1, 3, 5, 2, n_classes=2).answers)
