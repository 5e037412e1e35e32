import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from macbook.experiments import paired_interval, summarize_curves


def test_the_interval_is_scipys():
    first, second = np.random.default_rng(0).normal([[3], [0]], size=(2, 6))
    interval = paired_interval(first, second)
    assert interval[1:] == pytest.approx(ttest_rel(first, second).confidence_interval())
    assert (interval.verdict, paired_interval(second, first).verdict) == ("holds", "fails")
    assert paired_interval([1.0], [0.0]).verdict == "unclear"


def test_the_mean_over_a_curve_leaves_out_its_start():
    curve = {"queries": [20, 0, 10], "micro_f1": [0.8, 0.1, 0.6], "answer_accuracy": [0.9, None, 1]}
    runs = summarize_curves(pd.DataFrame(curve).assign(dataset="d", method="m", repeat=0))
    assert runs.iloc[0, 3:].tolist() == pytest.approx([0.7, 0.8, 0.9])
