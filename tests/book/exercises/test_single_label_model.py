"""The sums of the chapter on MAC's model, and wrong solutions to its exercise and its lab."""

import numpy as np
import pytest
from scipy.special import entr, expit

from macbook.book.checks import WrongAnswer, all_checks
from macbook.experiments import f1_scores
from macbook.models import LabelData, Weights, e_step, log_posterior

WRONG = {
    "2.3": [
        ("(np.sum(w0**2) + np.sum(w**2))", "np.linalg.norm(np.vstack([w0, w]))"),
        ("(np.sum(w0**2) + np.sum(w**2))", "(np.linalg.norm(w0) + np.linalg.norm(w))"),
        ("np.sum(w0**2) + ", ""),
        ("-alpha / 2", "alpha / 2"),
        ("alpha / 2", "alpha"),
        ("y == 0, 1", "y == 0, 0.5"),
    ],
    "2.5a": [
        ("weights[worker + 1]", "weights[worker]"),
        ("np.add.at(log_odds, task, votes)", "log_odds[task] += votes"),
        ("said * ", ""),
        ("np.where(known == 0, expit(log_odds), known > 0)", "expit(log_odds)"),
        ("known > 0", "known"),
    ],
    "2.5b": [
        (" - alpha * w", ""),
        ("- alpha * w", "- 2 * alpha * w"),
        ("targets - p", "targets.round() - p"),
        ("range(20)", "range(1)"),
    ],
    "2.5c": [
        ("np.where(said > 0, q[task], 1 - q[task])", "q[task]"),
        ("np.where(said > 0, q[task], 1 - q[task])", "1.0 * (said > 0)"),
        ("said > 0", "said < 0"),
        ("(x, q, alpha)", "(x, q.round(), alpha)"),
    ],
    "2.5d": [
        ("known[is_known] > 0", "known[is_known] < 0"),
        ("known[is_known] > 0", "known[is_known]"),
        ("is_known = known != 0", "is_known = known > -2"),
        ("(np.cumsum(is_known) - 1)[initial[:, 0]]", "initial[:, 0]"),
    ],
    "2.5e": [
        ("range(n_rounds)", "range(n_rounds - 1)"),
        ("return solved_lab_e_step(x, given, known, weights)", "return q"),
        ("q = solved_lab_e_step(x, given, known,", "q = solved_lab_e_step(x, given, 0 * known,"),
    ],
}


def test_one_picture():
    yes, no = 0.4 * 0.9 * 0.4 * 0.5, 0.6 * 0.1 * 0.6 * 0.5
    assert [yes, no, yes / (yes + no)] == pytest.approx([0.072, 0.018, 0.8])
    assert np.mean([1 - 0.8, 1 - 0.1, 0.9, 0.3, 0.7]) == pytest.approx(0.6)


def test_a_fourth_opinion():
    assert np.round([16 / 17, 4 * (2 / 3) ** 3, 4 * (2 / 3) ** 4], 2).tolist() == [0.94, 1.19, 0.79]


def test_micro_f1_by_hand():
    truth, said = np.zeros((2, 100), dtype=int)
    truth[:10], said[4:12] = 1, 1
    score = f1_scores(truth.reshape(50, 2), said.reshape(50, 2))["micro_f1"]
    assert score == pytest.approx(12 / (12 + 2 + 4)) and round(score, 2) == 0.67


@pytest.mark.parametrize("step", ["2.5d", "2.5e"])
def test_answers_that_are_not_renumbered_get_their_own_hint(step):
    def start(x, given, known, *_):
        return x[known != 0][given[known[given[:, 0]] != 0, 0]]

    with pytest.raises(WrongAnswer, match="renumber"):
        all_checks()[step].verdict(start)


def test_a_classifier_that_starts_on_hidden_tasks_gets_its_own_hint():
    def start(x, given, known, n_workers, alpha):
        task, worker, said = given[known[given[:, 0]] != 0].T
        is_right = said == known[task]
        parts = [(x[task[worker == j]], is_right[worker == j]) for j in range(n_workers)]
        regression = all_checks()["2.5b"].expected
        return [regression(rows, 1.0 * t, alpha) for rows, t in [(x, known > 0), *parts]]

    with pytest.raises(WrongAnswer, match="hidden label"):
        all_checks()["2.5d"].verdict(start)


ALPHA = 0.7


@pytest.fixture
def crowd():
    """Features, answers with gaps, weights (the classifier's first), and the posterior."""
    rng = np.random.default_rng(0)
    x, y, w = rng.normal(size=(12, 2)), rng.integers(-1, 2, (12, 2)), rng.normal(size=(3, 2))
    return x, y, w, e_step(LabelData(x, x, y, np.zeros(12, dtype=int)), Weights(w[0], w[1:]))


def posterior_f(x, y, w):
    data = LabelData(x, x, y, np.zeros(len(x), dtype=int))
    return log_posterior(data, Weights(w[0], w[1:]), ALPHA)


def expected_q(x, y, w, q):
    """Equation (2.8), straight from the model."""

    def log_f(z):
        answers = np.where(y == 0, 1, expit(z * y * (x @ w[1:].T)))
        return np.log(expit(z * x @ w[0]) * answers.prod(axis=1))

    return q @ log_f(1) + (1 - q) @ log_f(-1) - ALPHA / 2 * np.sum(w**2)


def slope(function, w, row, h=1e-4):
    steps = h * np.eye(w.size).reshape(*w.shape, *w.shape)[row]
    return np.array([(function(w + step) - function(w - step)) / (2 * h) for step in steps])


def second(function, w, row, other):
    return slope(lambda moved: slope(function, moved, other), w, row)


def test_the_bound_with_its_entropy_touches_the_log_posterior(crowd):
    x, y, w, q = crowd
    bound = expected_q(x, y, w, q) + np.sum(entr(q) + entr(1 - q))
    assert bound == pytest.approx(posterior_f(x, y, w))


def test_a_workers_m_step(crowd):
    x, y, w, q = crowd
    asked = y[:, 0] != 0
    own, t = x[asked], np.where(y[:, 0] > 0, q, 1 - q)[asked]
    e = expit(own @ w[1])

    def whole(w):
        return expected_q(x, y, w, q)

    assert slope(whole, w, 1) == pytest.approx((t - e) @ own - ALPHA * w[1], abs=1e-5)
    curvature = (own.T * e * (1 - e)) @ own + ALPHA * np.eye(2)
    assert -second(whole, w, 1, 1) == pytest.approx(curvature, abs=1e-5)


def test_why_em_crawls(crowd):
    x, y, w, q = crowd
    p = expit(x @ w[0])
    of_f, of_q = (lambda w: posterior_f(x, y, w)), (lambda w: expected_q(x, y, w, q))
    curvature = (x.T * p * (1 - p)) @ x + ALPHA * np.eye(2)
    assert -second(of_q, w, 0, 0) == pytest.approx(curvature, abs=1e-5)
    assert -second(of_f, w, 0, 0) == pytest.approx(curvature - (x.T * q * (1 - q)) @ x, abs=1e-5)
    assert second(of_f, w, 0, 1) == pytest.approx((x.T * y[:, 0] * q * (1 - q)) @ x, abs=1e-5)
    assert second(of_q, w, 0, 1) == pytest.approx(0, abs=1e-5)


def test_a_task_whose_term_is_not_concave():
    x, y, w = np.ones((1, 1)), np.array([[-1]]), np.log([[9.0], [9.0]])
    found = second(lambda w: posterior_f(x, y, w), w, 0, 0).item() + ALPHA
    assert found == pytest.approx(0.25 - 0.09, abs=1e-5)
