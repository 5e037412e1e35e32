"""Eqs. 15 to 17 on cases worked by hand."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
from scipy.stats import chisquare

from macbook.answers import Answers
from macbook.selection import (
    InconsistentQuestions,
    Pool,
    Query,
    StagedSelector,
    cardinality_inconsistency,
    most_expert_worker,
)

POSTERIOR = np.array([[0.9, 0.1, 0.2], [0.9, 0.6, 0.8], [0.1, 0.3, 0.5]])
MODEL = SimpleNamespace(
    posterior_=POSTERIOR, cardinality_=1.2, expertise=lambda task, label: np.array([0.6, 0.9, 0.7])
)
MAC = StagedSelector(InconsistentQuestions(), most_expert_worker)


def test_equation_15():
    scores = cardinality_inconsistency(POSTERIOR, 1.2, np.array([0, 4, 1]))
    np.testing.assert_allclose(scores, [0.2 / 0.5, 1.8 / 4, 1.2 / 1])


def test_a_batch_follows_the_falling_scores_and_the_ranking_of_workers():
    # The scores start at 0.4, 3.6 and 2.4; a first query halves one, a second halves it again.
    batch = MAC.select(MODEL, Pool(Answers.empty(3, 3, labels=3)), 4, np.random.default_rng(0))
    assert batch == [Query(1, 1, 1), Query(2, 2, 1), Query(1, 1, 2), Query(2, 2, 2)]


def test_ties_and_random_selection_are_uniform_over_open_queries():
    tied = SimpleNamespace(
        posterior_=np.full((2, 2), 0.3), cardinality_=1.0, expertise=lambda *_: np.ones(2)
    )
    nobody = Answers.empty(2, 2, labels=2)
    one = nobody.with_rows(task=[0], worker=[0], label=[0], value=[1])
    rng = np.random.default_rng(0)
    for selector, answers, n_open in [(MAC, nobody, 8), (StagedSelector(), one, 7)]:
        seen = Counter(selector.select(tied, Pool(answers), 1, rng)[0] for _ in range(500))
        assert len(seen) == n_open
        assert chisquare(list(seen.values())).pvalue > 0.001
