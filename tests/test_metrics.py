import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from macbook.answers import UNKNOWN, Answers
from macbook.errors import InputError
from macbook.metrics import accuracy, average_recall, micro_f1, nlpd, score_posterior


@pytest.mark.parametrize("seed", range(3))
def test_scores_agree_with_scikit_learn_when_nothing_is_tied(seed):
    rng = np.random.default_rng(seed)
    probabilities, truth = rng.dirichlet(np.ones(4), 200), rng.integers(4, size=200)
    predicted = probabilities.argmax(axis=1)
    assert accuracy(probabilities, truth) == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert nlpd(probabilities, truth) == pytest.approx(metrics.log_loss(truth, probabilities))
    assert average_recall(probabilities, truth) == pytest.approx(
        metrics.balanced_accuracy_score(truth, predicted)
    )
    present = rng.integers(2, size=(200, 4))
    assert micro_f1(probabilities, present) == pytest.approx(
        metrics.f1_score(present, probabilities > 0.5, average="micro")
    )


def test_tied_classes_share_the_credit_despite_rounding():
    probabilities = [[0.1 + 0.2, 0.3, 0.3, 0.1], [0.4, 0.4, 0.2, 0.0]]
    assert accuracy(probabilities, [1, 2]) == pytest.approx(1 / 6)
    assert average_recall(probabilities, [1, 0]) == pytest.approx((1 / 3 + 1 / 2) / 2)


def test_a_sure_mistake_costs_a_finite_amount():
    assert nlpd([[1.0, 0.0]], [1]) == pytest.approx(12 * np.log(10))


def test_unknown_truth_is_left_out():
    assert accuracy([[1, 0], [1, 0]], [0, UNKNOWN]) == 1
    assert micro_f1([[0.9, 0.9, 0.5]], [[1, UNKNOWN, 0]]) == 1


def test_gold_is_matched_by_name():
    single = Answers.empty(["b", "a", "c"], 1, classes=["dog", "cat"])
    scores = score_posterior([[0.8, 0.2], [0.6, 0.4], [1, 0]], single, {"a": "cat", "b": "dog"})
    expected = {"accuracy": 0.5, "nlpd": -np.log(0.8 * 0.4) / 2, "average_recall": 0.5}
    assert scores == pytest.approx(expected)
    multi = Answers.empty(["b", "a"], 1, labels=["sky", "sea"])
    gold = pd.DataFrame({"sea": [1], "sky": [1]}, index=["a"])
    scores = score_posterior([[0.1, 0.1], [0.8, 0.4]], multi, gold)
    expected = {"accuracy": 0.5, "nlpd": -np.log(0.8 * 0.4) / 2, "micro_f1": 2 / 3}
    assert scores == pytest.approx(expected)


@pytest.mark.parametrize(
    ("truth", "cause"), [([0, 1], "for each task"), ([2], "0 to 1"), ([UNKNOWN], "No task")]
)
def test_unusable_truth_is_refused(truth, cause):
    with pytest.raises(InputError, match=cause):
        accuracy([[0.5, 0.5]], truth)
