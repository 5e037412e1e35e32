import numpy as np
import pandas as pd
import pytest

from macbook.aggregation import AutoAggregator
from macbook.answers import Answers
from macbook.crowds import simulate_awkward
from macbook.quality import Audit, diagnose_workers, draw_audit
from macbook.quality.workers import is_suspect

pytestmark = pytest.mark.filterwarnings("ignore::macbook.InputWarning")


def test_each_planted_kind_of_worker_gets_its_flag_and_nobody_else_does():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=400)
    said = {
        f"good{k}": np.where(rng.random(400) < 0.75, truth, rng.integers(3, size=400))
        for k in range(8)
    }
    said |= {"copy": said["good0"], "same": 0 * truth, "dice": rng.integers(3, size=400)}
    said["new"] = truth[:5]
    rows = [(task, who, c) for who, own in said.items() for task, c in enumerate(own)]
    model = AutoAggregator().fit(pd.DataFrame(rows, columns=["task", "worker", "label"]))
    flags = diagnose_workers(model).set_index("worker")["flags"]
    assert flags[flags != ""].to_dict() == {
        "copy": "copies another (good0)",
        "good0": "copies another (copy)",
        "same": "constant",
        "dice": "no better than chance",
        "new": "too few answers to say",
    }


@pytest.mark.parametrize("kind", ["ordinary", "teams", "routing", "two_annotators", "hard_tasks"])
def test_honest_workers_are_not_flagged(kind):
    model = AutoAggregator().fit(simulate_awkward(kind).answers)
    assert not is_suspect(diagnose_workers(model)).any()


@pytest.mark.parametrize("multilabel", [False, True])
def test_with_all_the_truth_known_the_rates_are_plain_counts(multilabel):
    rng = np.random.default_rng(0)
    n_labels, n_classes = (3, 2) if multilabel else (1, 3)
    truth = rng.integers(n_classes, size=(60, n_labels))
    task, label, worker = np.indices((60, n_labels, 4)).reshape(3, -1)
    value = np.where(rng.random(len(task)) < 0.6, truth[task, label], 1)
    answers = Answers.empty(60, 5, **{"labels" if multilabel else "classes": 3})
    answers = answers.with_rows(task=task, label=label, worker=worker, value=value)
    table = diagnose_workers(AutoAggregator().fit(answers, truth if multilabel else truth[:, 0]))
    for who in range(4):
        for name in range(3):
            own = (worker == who) & (label == name * multilabel)
            target = 1 if multilabel else name
            says, applies = value[own] == target, truth[task, label][own] == target
            assert table[f"misses_{name}"][who] == pytest.approx(np.mean(~says[applies]))
            assert table[f"false_alarms_{name}"][who] == pytest.approx(np.mean(says[~applies]))
    silent = table.iloc[4]
    assert np.isnan(silent["misses_0"]) and silent["accuracy_high"] - silent["accuracy_low"] > 0.99


def test_intervals_cover_planted_accuracies_where_workers_err_together():
    crowd = simulate_awkward("hard_tasks", 600)
    answers, model = crowd.answers, AutoAggregator().fit(crowd.answers)
    checks = draw_audit(model, 100)
    table = diagnose_workers(Audit(model, checks.assign(answer=checks["task"].map(crowd.gold))))
    true = pd.Series(answers.value == crowd.gold.to_numpy()[answers.task]).groupby(answers.worker)
    assert true.mean().between(table["accuracy_low"], table["accuracy_high"]).mean() >= 0.9
    assert (table["accuracy_high"] - table["accuracy_low"]).mean() < 0.2
