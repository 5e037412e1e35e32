"""What every selector must do. To test your own, add it to CASES with a model that it can read."""

import numpy as np
import pytest

from macbook.aggregation import BCC
from macbook.answers import Answers
from macbook.models import CommunityMAC, CrowdClassifier
from macbook.selection import (
    InconsistentQuestions,
    InformativeSelector,
    Pool,
    StagedSelector,
    TeachingSelector,
    most_expert_worker,
    uncertain_questions,
)

RNG = np.random.default_rng(0)
FEATURES = RNG.random((9, 3))
GOLD = np.where(np.arange(9)[:, None] < 3, RNG.integers(0, 2, (9, 2)), np.nan)
AVAILABLE = RNG.random((9, 3)) < 0.8
ANSWERS = Answers.empty(9, 3, labels=2).with_rows(
    task=[0, 1, 4, 4, 5], worker=[0, 1, 0, 2, 1], label=[0, 1, 0, 0, 1], value=[1, 0, 1, 1, 0]
)


def crowd_model():
    return CrowdClassifier(1.0, 2).fit(FEATURES, ANSWERS, GOLD)


def community_model():
    return CommunityMAC().fit(FEATURES, ANSWERS, GOLD)


CASES = {
    "random": (StagedSelector(), lambda: None),
    "MAC": (StagedSelector(InconsistentQuestions(), most_expert_worker), crowd_model),
    "expert": (StagedSelector(worker=most_expert_worker), lambda: BCC().fit(ANSWERS, GOLD)),
    "entropy": (StagedSelector(uncertain_questions), lambda: BCC().fit(ANSWERS, GOLD)),
    "teaching": (TeachingSelector(), community_model),
    "informative": (InformativeSelector(), community_model),
}


@pytest.fixture(params=CASES, scope="module")
def select(request):
    selector, make_model = CASES[request.param]
    model = make_model()
    assert selector.reads_model == (model is not None)
    return lambda pool, n, seed=0: selector.select(model, pool, n, np.random.default_rng(seed))


@pytest.mark.parametrize("n", [1, 5, 1000])
def test_offers_every_open_query_once_and_then_stops(select, n):
    is_open = np.isnan(GOLD)[:, :, None] & AVAILABLE[:, None, :]
    is_open[ANSWERS.task, ANSWERS.label, ANSWERS.worker] = False
    pool, made = Pool(ANSWERS, GOLD, available=AVAILABLE), []
    while left := len(pool):
        batch = select(pool, n)
        assert len(batch) == min(n, left) == left - len(pool)
        made += batch
    assert sorted(made) == [tuple(query) for query in np.argwhere(is_open)]
    assert select(pool, n) == []


def test_respects_capacities(select):
    batch = select(Pool(ANSWERS, GOLD, capacity=[2, 0, 3]), 20)
    assert sorted(query.worker for query in batch) == [0, 0, 2, 2, 2]


def test_the_seed_fixes_the_batch(select):
    assert select(Pool(ANSWERS, GOLD), 6, seed=1) == select(Pool(ANSWERS, GOLD), 6, seed=1)
