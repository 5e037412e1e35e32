"""What an aggregator or a score is given by task or by class is matched by name."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from macbook import Answers, InputError, InputWarning
from macbook.aggregation import BCC, AutoAggregator, MajorityVote
from macbook.metrics import accuracy, micro_f1, score_posterior

pytestmark = pytest.mark.filterwarnings("error::macbook.InputWarning")

# As a file gives them: all text. The two workers disagree on every task.
ANSWERS = Answers.from_frame(
    pd.DataFrame({"task": ["7", "8", "10"] * 2, "worker": [*"aaabbb"], "label": [*"010101"]})
)
TRUTH = pd.Series({7: 1, 8: 1, 10: 0})
PRIOR = pd.DataFrame({1: 0.01 + 0.98 * TRUTH, 0: 0.99 - 0.98 * TRUTH})


def test_gold_in_numbers_meets_answers_in_text():
    assert MajorityVote().fit_predict(ANSWERS, TRUTH).to_dict() == {"7": "1", "8": "1", "10": "0"}
    with pytest.raises(InputError, match="task '007'"):
        MajorityVote().fit(ANSWERS, {"007": 1})
    with pytest.raises(InputError, match="task '7' twice"):
        MajorityVote().fit(ANSWERS, {7: 1, "7": 0})


def test_a_prior_by_task():
    predicted = AutoAggregator().fit(ANSWERS, prior=PRIOR).predict()
    assert predicted.to_dict() == {"7": "1", "8": "1", "10": "0"}
    with pytest.raises(InputError, match="no task '8' in the prior"):
        AutoAggregator().fit(ANSWERS, prior=PRIOR.drop(8))


def test_a_prior_by_class():
    named, listed = BCC(class_prior={1: 9, 0: 1}), BCC(class_prior=[1, 9])
    assert_array_equal(named.fit(ANSWERS).posterior_, listed.fit(ANSWERS).posterior_)


@pytest.mark.parametrize("given", [{"gold": ["1", "1", "0"]}, {"prior": np.full((3, 2), 0.5)}])
def test_an_array_in_doubtful_order_gets_a_warning(given):
    with pytest.warns(InputWarning, match="tasks '10', '7', '8', in that order"):
        AutoAggregator().fit(ANSWERS, **given)


def test_scores():
    assert score_posterior(PRIOR, ANSWERS, TRUTH)["accuracy"] == 1
    assert accuracy(PRIOR[[0, 1]], TRUTH.iloc[::-1]) == 1
    assert micro_f1(PRIOR, PRIOR.round().astype(int).iloc[::-1, ::-1]) == 1
