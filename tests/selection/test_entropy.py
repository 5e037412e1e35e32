from itertools import islice
from types import SimpleNamespace

import numpy as np
from scipy.stats import entropy

from macbook.answers import Answers
from macbook.selection import Pool, StagedSelector, uncertain_questions


def ask(posterior, answers, n, seed=0):
    model = SimpleNamespace(posterior_=np.array(posterior))
    selector = StagedSelector(uncertain_questions)
    batch = selector.select(model, Pool(answers), n, np.random.default_rng(seed))
    return [(query.task, query.label) for query in batch]


def test_tasks_go_by_entropy_not_by_margin_and_each_has_a_turn_before_any_repeats():
    posterior = [[0.5, 0.5, 0.0], [0.9, 0.05, 0.05], [0.6, 0.2, 0.2]]
    asked = ask(posterior, Answers.empty(3, 2, classes=3), 5)
    assert [task for task, _ in asked] == [2, 0, 1, 2, 0]


def test_each_label_is_its_own_question():
    asked = ask([[0.99, 0.6], [0.45, 0.1]], Answers.empty(2, 1, labels=2), 4)
    assert asked == [(1, 0), (0, 1), (1, 1), (0, 0)]


def test_ties_are_broken_at_random():
    posterior = [[0.1, 0.2, 0.7], [0.7, 0.1, 0.2], [0.2, 0.7, 0.1]]
    firsts = {ask(posterior, Answers.empty(3, 1, classes=3), 1, seed)[0] for seed in range(20)}
    assert len(firsts) == 3


def test_with_a_rating_for_each_label_the_entropy_is_over_the_grades():
    posterior = np.random.default_rng(0).dirichlet([1, 1, 1], (5, 2))
    pool = Pool(Answers.empty(5, 1, labels=2, classes=3))
    asked = uncertain_questions(
        SimpleNamespace(posterior_=posterior), pool, np.random.default_rng(0)
    )
    entropies = [entropy(posterior[question]) for question in islice(asked, 10)]
    assert entropies == sorted(entropy(posterior, axis=2).ravel().tolist(), reverse=True)
