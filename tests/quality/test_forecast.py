import numpy as np
import pandas as pd
import pytest
from scipy import stats

from macbook import InputError
from macbook.aggregation import AutoAggregator
from macbook.answers import Answers
from macbook.quality import Audit, draw_audit, forecast_accuracy


def audited(chance_right, n_workers=40, per_task=3):
    """Two classes. Each answer to task i is right with ``chance_right[i]``."""
    rng, n = np.random.default_rng(0), len(chance_right)
    truth, task = rng.integers(2, size=n), np.repeat(np.arange(n), per_task)
    worker = rng.random((n, n_workers)).argsort(axis=1)[:, :per_task].ravel()
    value = truth[task] ^ (rng.random(len(task)) > chance_right[task])
    rows = {"task": task, "worker": worker, "label": 0 * task, "value": value}
    model = AutoAggregator().fit(Answers.empty(n, n_workers, classes=2).with_rows(**rows))
    checks = draw_audit(model, n // 4)
    return Audit(model, checks.assign(answer=truth[checks["task"]]))


def test_independent_equals_follow_the_binomial():
    table = forecast_accuracy(audited(np.full(4000, 0.7))).set_index("per_question")
    for n in (3, 5, 9):
        unchecked = stats.binom.sf(n // 2, n, 0.7)
        assert table["accuracy"][n] == pytest.approx(1 - 0.72 * (1 - unchecked), abs=0.025)
    assert table["answers"][5] == 2 * 3000
    assert (table["low"] <= table["accuracy"]).all() and (table["accuracy"] <= table["high"]).all()


def test_shared_mistakes_make_it_level_off():
    chance_right = np.random.default_rng(1).beta(1.4, 0.6, 4000)
    best = forecast_accuracy(audited(chance_right))["accuracy"].iloc[-1]
    limit = np.mean(stats.binom.sf(12, 25, chance_right))
    assert best == pytest.approx(1 - 0.75 * (1 - limit), abs=0.04) and best < 0.9


def test_nobody_answers_twice():
    audit = audited(np.full(400, 0.7), n_workers=5)
    assert forecast_accuracy(audit)["per_question"].tolist() == [3, 4, 5]
    assert len(forecast_accuracy(audit, effort=np.zeros(5))) == 1
    one_more = forecast_accuracy(audit, effort=pd.Series([1, 0, 0, 0, 0]))
    assert len(one_more) == 2 and one_more["answers"][1] < 150


def test_lone_answers_with_no_audit_are_refused():
    table = pd.DataFrame({"task": range(50), "worker": "ann", "label": [0, 1] * 25})
    with pytest.raises(InputError, match="needs an audit"):
        forecast_accuracy(AutoAggregator().fit(table))
