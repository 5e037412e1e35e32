"""The sums of the chapter on spending a budget, and wrong solutions to its exercise."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

from macbook.selection import expected_information

WRONG = {
    "14.2": [
        ("now[tasks, old]", "before[tasks, old]"),
        ("before.argmax", "now.argmax"),
        ("np.sum", "np.mean"),
        ("now.max(axis=1) -", "1 -"),
    ]
}


@pytest.mark.parametrize(("right", "majority", "even"), [(0.7, 0.784, 0.658), (0.9, 0.972, 0.864)])
def test_three_votes_and_the_classifier_that_makes_them_pay(right, majority, even):
    assert binom.sf(1, 3, right) == pytest.approx(majority)
    assert (majority + 2 * even) / 3 == pytest.approx(right)
    assert round((0.784 + 2 * 0.5) / 3, 3) == 0.595


def test_three_answers_on_one_task_reveal_less_than_on_three():
    one = np.array([[0.7, 0.3], [0.3, 0.7]])
    three = np.array([one[:, list(said)].prod(axis=1) for said in product((0, 1), repeat=3)]).T
    bits = [expected_information(np.ones(2) / 2, matrix) / np.log(2) for matrix in (one, three)]
    assert np.round([bits[0], 3 * bits[0], bits[1]], 2).tolist() == [0.12, 0.36, 0.31]
