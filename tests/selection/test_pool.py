import numpy as np
import pandas as pd
import pytest

from macbook.answers import Answers
from macbook.errors import InputError
from macbook.selection import Pool, Query


@pytest.mark.parametrize("seed", range(12))
def test_the_pool_matches_a_dense_table_of_open_queries(seed):
    rng = np.random.default_rng(seed)
    task, label, worker = rng.integers(0, [5, 2, 4], (8, 3)).T
    answers = Answers.empty(5, 4, labels=2).with_rows(
        task=task, worker=worker, label=label, value=np.ones(8, dtype=int)
    )
    gold = np.where(rng.random((5, 2)) < 0.2, 1, np.nan)
    available = rng.random((5, 4)) < 0.7 if seed % 2 else None
    capacity = rng.integers(0, 9, 4) if seed % 3 else np.full(4, np.inf)
    pool = Pool(answers, gold, available=available, capacity=capacity)

    is_open = np.isnan(gold)[:, :, None] & np.ones(4, dtype=bool)
    if available is not None:
        is_open &= available[:, None, :]
    is_open[task, label, worker] = False
    left = capacity.astype(float)
    while True:
        is_open &= left > 0
        np.testing.assert_array_equal(pool.remaining, is_open.sum(axis=2))
        for question in np.ndindex(5, 2):
            assert pool.open_workers(*question).tolist() == is_open[question].nonzero()[0].tolist()
        if not is_open.any():
            break
        query = Query(*rng.choice(np.argwhere(is_open)))
        pool.take(query)
        is_open[query] = False
        left[query.worker] -= 1
    assert len(pool) == 0


def test_a_query_cannot_be_taken_twice():
    pool = Pool(Answers.empty(2, 2, labels=1))
    pool.take(Query(0, 0, 1))
    with pytest.raises(InputError, match="not open"):
        pool.take(Query(0, 0, 1))
    assert len(pool) == 3


def test_positions_run_through_the_open_queries_of_a_large_pool():
    rng = np.random.default_rng(0)
    gold = np.where(rng.random((900, 3)) < 0.5, 1, np.nan)
    gold[300:700] = 1
    pool = Pool(Answers.empty(900, 3, labels=3), gold, capacity=[2, 9, 9])
    for turn, worker in enumerate((0, 1, 0, 2)):
        pool.take(Query(*pool.question_of(len(pool) * turn // 4), worker))
    expected = np.repeat(list(np.ndindex(900, 3)), pool.remaining.ravel(), axis=0)
    assert len(pool) == 2 * np.isnan(gold).sum() - 2
    np.testing.assert_array_equal(list(map(pool.question_of, range(len(pool)))), expected)


def test_terms_are_matched_by_name():
    names = Answers.empty(["a", "b"], ["ann", "bob"], classes=2)
    terms = pd.Series({"bob": 5, "ann": 2})
    available = pd.DataFrame({"bob": [True, False], "ann": [True, True]}, index=["b", "a"])
    pool = Pool(names, available=available, capacity=terms, cost=terms)
    assert pool.capacity.tolist() == pool.cost.tolist() == [2, 5]
    assert [pool.open_workers(task, 0).tolist() for task in (0, 1)] == [[0], [0, 1]]
    with pytest.raises(InputError, match="no worker 'ann' in the cost"):
        Pool(names, cost=terms[:1])
