import numpy as np
import pandas as pd
import pytest

from macbook.aggregation import BY_NAME, AutoAggregator, MajorityVote
from macbook.metrics import accuracy
from macbook.quality import diagnose_workers

pytestmark = pytest.mark.filterwarnings("ignore::macbook.InputWarning")


def job(n_classes, n_people, rules, n_clickers=0):
    """A rule names one class, on 35% of that class's tasks and on few of the others."""
    rng, tables = np.random.default_rng(0), []
    truth = rng.integers(n_classes, size=800)

    def add(worker, is_asked, said):
        task = np.flatnonzero(is_asked)
        tables.append(pd.DataFrame({"task": task, "worker": worker, "label": said[task]}))

    for person in range(n_people):
        slip = (rng.random(800) > 0.7) * rng.integers(1, n_classes, 800)
        add(f"person{person}", rng.random(800) < 0.4, (truth + slip) % n_classes)
    for number, named in enumerate(rules):
        rate = np.where(truth == named, 0.35, 0.06 / (n_classes - 1))
        add(f"rule{number}", rng.random(800) < rate, np.full(800, named))
    for number in range(n_clickers):
        add(f"clicker{number}", rng.random(800) < 0.85 * (np.arange(800) < 270), np.ones(800, int))
    return pd.concat(tables), truth


def score(model, truth):
    return accuracy(model.posterior_, truth[model.answers_.tasks])


@pytest.mark.parametrize(
    "case", [(2, 5, [1] * 3), (2, 3, [1] * 8), (2, 0, [1, 1, 1, 0, 0]), (4, 4, [0, 1, 1])], ids=str
)
def test_rules_that_fire_or_abstain_count(case):
    answers, truth = job(*case)
    model = AutoAggregator().fit(answers)
    assert score(model, truth) > score(MajorityVote().fit(answers), truth) - 0.02
    workers = diagnose_workers(model).set_index("worker").filter(like="rule", axis=0)
    assert (workers["flags"] == "").all() and (workers["accuracy"] > 0.7).all()
    assert (model.predict(answers) == model.predict()).mean() > 0.95


def test_clickers_who_share_a_batch_do_not_vouch_for_each_other():
    answers, truth = job(2, 8, [], n_clickers=4)
    model = AutoAggregator().fit(answers)
    people = AutoAggregator().fit(answers[answers["worker"].str.startswith("person")])
    assert score(model, truth) > score(people, truth) - 0.02
    flags = diagnose_workers(model).set_index("worker")["flags"].filter(like="clicker")
    assert flags.str.startswith("constant").all()


@pytest.mark.parametrize("name", [name for name in BY_NAME if name != "mv"])
def test_answers_alone_never_give_certainty(name):
    rows = [(task, worker, task % 2) for task in range(12) for worker in range(60)]
    table = pd.DataFrame(rows, columns=["task", "worker", "label"])
    model = BY_NAME[name]().fit(table, {0: 0})
    assert model.posterior_[0, 0] == 1 and model.posterior_[1:].max() < 1
    assert model.predict_proba(table).max(axis=None) < 1
