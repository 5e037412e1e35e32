import tracemalloc
from collections import Counter
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from macbook.answers import Answers
from macbook.selection import (
    InformativeSelector,
    Pool,
    Query,
    expected_information,
)
from macbook.selection.informative import panel


@dataclass
class Known:
    """A model whose beliefs and workers are given."""

    posterior_: np.ndarray
    matrices: np.ndarray

    def confusion(self, task, label):
        return self.matrices


def with_accuracy(accuracies, n_classes=2):
    right = np.asarray(accuracies, dtype=float)[:, None, None]
    eye = np.eye(n_classes)
    return right * eye + (1 - right) * (1 - eye) / (n_classes - 1)


def select(yes, accuracies, n, selector=None, seed=0, **pool_options):
    """A batch for yes/no labels whose probabilities are the rows of ``yes``."""
    selector = selector or InformativeSelector()
    yes = np.array(yes, dtype=float).reshape(len(yes), -1)
    pool = Pool(Answers.empty(len(yes), len(accuracies), labels=yes.shape[1]), **pool_options)
    for query in selector.pending:
        pool.take(query)
    model = Known(yes, with_accuracy(accuracies))
    return selector.select(model, pool, n, np.random.default_rng(seed))


def joint_information(belief, matrices):
    """What several answers reveal together, by enumerating them."""
    left = 0.0
    for given in product(range(len(belief)), repeat=len(matrices)):
        joint = belief * np.prod([m[:, a] for m, a in zip(matrices, given, strict=True)], axis=0)
        left += joint.sum() * entropy(joint)
    return entropy(belief) - left


def test_information_is_the_expected_fall_in_entropy():
    rng = np.random.default_rng(0)
    beliefs, matrices = rng.dirichlet(np.ones(3), 5), rng.dirichlet(np.ones(3), (4, 3))
    expected = [[joint_information(b, [m]) for m in matrices] for b in beliefs]
    assert expected_information(beliefs[:, None], matrices) == pytest.approx(np.array(expected))


def test_a_liar_is_as_informative_as_an_expert_and_a_guesser_is_worthless():
    expert, liar, guesser = expected_information(np.ones(2) / 2, with_accuracy([0.9, 0.1, 0.5]))
    assert expert == pytest.approx(liar)
    assert guesser == pytest.approx(0)


@pytest.mark.parametrize("seed", range(5))
def test_each_query_adds_the_most_information_to_those_before_it(seed):
    rng = np.random.default_rng(seed)
    model = Known(rng.dirichlet(np.ones(3) / 2, 4), rng.dirichlet(np.ones(3), (3, 3)))
    pool = Pool(Answers.empty(4, 3, classes=3))
    batch = InformativeSelector(optimism=0, spread=0).select(model, pool, 12, rng)

    def total(queries):
        return sum(
            joint_information(belief, model.matrices[[q.worker for q in queries if q.task == task]])
            for task, belief in enumerate(model.posterior_)
        )

    assert len(set(batch)) == 12
    for i in range(12):
        best = max(total([*batch[:i], other]) for other in batch[i:])
        assert total(batch[: i + 1]) == pytest.approx(best)


def test_a_cold_start_spreads_over_tasks_labels_and_workers():
    batch = select(np.full((30, 3), 0.5), [0.7] * 5, 30)
    assert len({query.task for query in batch}) >= 28
    assert len({query.label for query in batch}) == 3
    assert set(Counter(query.worker for query in batch).values()) == {6}


def test_settled_questions_wait_while_doubtful_ones_get_several_workers():
    batch = select([0.999] * 200 + [0.5] * 3, [0.75] * 4, 9)
    assert Counter(query.task for query in batch) == {200: 3, 201: 3, 202: 3}


def test_the_best_worker_gets_most_of_a_batch_but_not_all_and_a_guesser_none():
    loads = Counter(q.worker for q in select([0.5] * 60, [0.95, 0.8, 0.8, 0.5], 40, quiet()))
    assert 40 > loads[0] > loads[1] > loads[3] == 0


def quiet():
    return InformativeSelector(optimism=0)


def test_a_dear_worker_is_asked_only_if_worth_the_price():
    assert select([0.5], [0.9, 0.8], 1, quiet(), cost=[1.2, 1])[0].worker == 0
    assert select([0.5], [0.9, 0.8], 1, quiet(), cost=[5, 1])[0].worker == 1
    assert select([0.5], [0.9, 0.52], 1, quiet(), cost=[1, 0])[0].worker == 0
    assert select([0.5], [0.9, 0.52], 1, quiet(), cost=[0, 0])[0].worker == 0


def test_a_newcomer_gets_a_trial_before_a_slightly_better_veteran():
    zeros = np.zeros(100, dtype=int)
    history = Answers.empty(101, 2, labels=1).with_rows(
        task=np.arange(100), worker=zeros, label=zeros, value=zeros
    )
    model = Known(np.array([[0.0]] * 100 + [[0.5]]), with_accuracy([0.78, 0.7]))
    rng = np.random.default_rng(0)
    assert InformativeSelector().select(model, Pool(history), 1, rng) == [Query(100, 0, 1)]
    assert quiet().select(model, Pool(history), 1, rng) == [Query(100, 0, 0)]


def test_a_pending_answer_lowers_the_worth_of_its_question():
    assert select([0.5, 0.3], [0.9] * 3, 1)[0].task == 0
    awaiting = InformativeSelector(pending=[Query(0, 0, 0)])
    assert select([0.5, 0.3], [0.9] * 3, 1, awaiting)[0].task == 1


def test_near_copies_do_not_fill_a_batch():
    rng = np.random.default_rng(0)
    features = np.vstack([rng.normal(0, 1e-3, (20, 5)), rng.normal(size=(20, 5))])
    yes = [0.5] * 20 + [0.4] * 20
    assert all(query.task < 20 for query in select(yes, [0.8] * 3, 10))
    batch = select(yes, [0.8] * 3, 10, InformativeSelector(features=features))
    assert sum(query.task < 20 for query in batch) <= 2


def test_with_features_a_label_that_seems_rare_is_still_asked_about():
    yes = np.tile([0.5, 0.2, 0.15], (1000, 1))
    features = np.random.default_rng(0).normal(size=(1000, 5))
    taught = select(yes, [0.8] * 5, 60, InformativeSelector(features=features))
    first, second, third = np.bincount([query.label for query in taught], minlength=3)
    assert first > second >= third > 10
    assert {query.label for query in select(yes, [0.8] * 5, 60)} == {0}


def test_among_equal_doubts_the_shuffle_alone_decides():
    shuffled = np.arange(5000)
    np.random.default_rng(0).shuffle(shuffled)
    assert {query.task for query in select([0.5] * 5000, [0.8], 10)} < set(shuffled[:100])


def test_capacity_ends_a_batch_early():
    batch = select([0.5] * 10, [0.9, 0.7, 0.7], 10, capacity=[2, 0, 3])
    assert Counter(query.worker for query in batch) == {0: 2, 2: 3}


def test_features_are_matched_by_index():
    features = pd.DataFrame(np.r_[np.zeros(20), np.arange(1, 21)])
    yes = [0.5] * 20 + [0.4] * 20
    batch = select(yes, [0.8] * 3, 10, InformativeSelector(features=features[::-1]))
    assert batch == select(yes, [0.8] * 3, 10, InformativeSelector(features=features.to_numpy()))


def test_near_copies_are_remembered_from_round_to_round():
    features = np.vstack([np.zeros((1000, 20)), np.random.default_rng(0).normal(size=(1000, 20))])
    selector = InformativeSelector(features=features)
    batch = select([0.5] * 1000 + [0.4] * 1000, [0.8] * 3, 600, selector)
    assert sum(query.task < 1000 for query in batch) == 1


def large_job(n_tasks, n_workers, n_classes=3):
    rng = np.random.default_rng(0)
    skill = rng.uniform(0, 12, (n_workers, 1, 1))
    counts = rng.gamma(2 + skill * np.eye(n_classes))
    beliefs = rng.dirichlet(np.full(n_classes, 0.3), n_tasks)
    model = Known(beliefs, counts / counts.sum(axis=2, keepdims=True))
    return model, Answers.empty(n_tasks, n_workers, classes=n_classes)


@pytest.mark.parametrize("capacity", [None, np.full(300, 3)])
def test_rounds_and_panels_lose_little_to_the_plain_greedy_choice(monkeypatch, capacity):
    model, names = large_job(2000, 300)

    def information():
        pool, asked = Pool(names, capacity=capacity), {}
        for task, _, worker in quiet().select(model, pool, 450, np.random.default_rng(0)):
            asked.setdefault(task, []).append(worker)
        assert sum(map(len, map(set, asked.values()))) == 450
        return sum(
            joint_information(model.posterior_[task], model.matrices[workers])
            for task, workers in asked.items()
        )

    quick = information()
    monkeypatch.setattr("macbook.selection.informative.selector._ROUND", 10_000)
    monkeypatch.setattr(panel, "_MIN_PANEL", 10_000)
    assert quick > 0.98 * information()


def test_the_work_for_each_query_does_not_grow_with_the_batch_or_the_crowd(monkeypatch):
    scored, original = [], panel.information_given_noise

    def counted(*arrays):
        scored.append((information := original(*arrays)).size)
        return information

    def work(n, n_workers):
        scored.clear()
        model, names = large_job(8000, n_workers)
        pool = Pool(names, capacity=np.full(n_workers, 10))
        assert len(quiet().select(model, pool, n, np.random.default_rng(0))) == n
        return sum(scored) / n

    monkeypatch.setattr(panel, "information_given_noise", counted)
    assert work(1600, 800) < 1.1 * work(400, 200)


def test_a_large_crowd_is_used_up_even_where_few_are_available():
    model, names = large_job(300, 400)
    available = np.random.default_rng(0).random((300, 400)) < 0.005
    batch = quiet().select(model, Pool(names, available=available), 5000, np.random.default_rng(0))
    assert sorted([query.task, query.worker] for query in batch) == np.argwhere(available).tolist()


def test_the_crowds_matrices_are_never_copied_whole():
    model, names = large_job(50, 2000, n_classes=40)
    tracemalloc.start()
    batch = quiet().select(model, Pool(names), 10, np.random.default_rng(0))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(batch) == 10
    assert peak < model.matrices.nbytes / 4
