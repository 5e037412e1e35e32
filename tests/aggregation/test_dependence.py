from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from macbook import InputError
from macbook.aggregation import AutoAggregator, OrdinalModel
from macbook.aggregation.dependence import ALONE, find_dependence
from macbook.aggregation.dependence.likeness import group_likeness
from macbook.crowds import simulate_awkward
from macbook.crowds.ratings import plant_raters
from macbook.io import read_answers

pytestmark = pytest.mark.filterwarnings("ignore::macbook.InputWarning")


def noisy(truth, error, rng):
    return truth ^ (rng.random(len(truth)) < error)


def table_of(said):
    return (
        pd.DataFrame(said)
        .rename_axis("task")
        .melt(None, None, "worker", "label", None, False)
        .reset_index()
    )


def test_the_agreements_are_those_of_a_loop_over_all_pairs():
    answers = simulate_awkward("ordinary", 40).answers
    group = np.r_[[0] * 10, [1] * 8, [ALONE] * 12]
    shares, found = np.bincount(answers.value) / len(answers), group_likeness(answers, group)
    pairs = [
        (answers.value[a] == answers.value[b], group[answers.worker[[a, b]]])
        for a, b in combinations(range(len(answers)), 2)
        if answers.task[a] == answers.task[b]
    ]
    for g in (0, 1):
        for kind, n_members in enumerate((2, 1, 0)):
            alike = [same for same, both in pairs if np.sum(both == g) == n_members]
            kappa = (np.mean(alike) - shares @ shares) / (1 - shares @ shares)
            assert (found.pairs[g, kind], found.agreement[g, kind]) == pytest.approx(
                (len(alike), kappa)
            )


@pytest.mark.parametrize(
    ("model", "answers"),
    [
        (AutoAggregator(), simulate_awkward("ordinary").answers),
        (AutoAggregator(), simulate_awkward("two_annotators").answers),
        (AutoAggregator(), simulate_awkward("prolific").answers),
        (AutoAggregator(), simulate_awkward("constant").answers),
        (AutoAggregator(), simulate_awkward("hard_tasks").answers),
        (OrdinalModel(), plant_raters().answers),
    ],
)
def test_duplicating_a_worker_five_times_changes_hardly_a_label(model, answers):
    table = answers.to_frame()
    copies = [table[table["worker"] == 0].assign(worker=1000 + k) for k in range(5)]
    before, after = model.fit_predict(table), model.fit_predict(pd.concat([table, *copies]))
    assert np.mean(before != after) < 0.01


@pytest.mark.parametrize("slip", [0.02, 0.15])
def test_a_named_groups_correlation_is_the_planted_one_and_it_no_longer_outvotes(slip):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=4000)
    shared = noisy(truth, 0.25, rng)
    said = {f"m{k}": noisy(shared, slip, rng) for k in range(6)}
    said |= {f"p{k}": noisy(truth, 0.2, rng) for k in range(3)}
    planted = np.corrcoef(said["m0"] != truth, said["m1"] != truth)[0, 1]
    groups = {f"m{k}": "models" for k in range(6)}
    model = AutoAggregator(groups=groups).fit(table_of(said))
    people = AutoAggregator().fit_predict(table_of({k: v for k, v in said.items() if k[0] == "p"}))
    assert np.mean(model.predict() == truth) > np.mean(people == truth) - 0.015
    assert model._dependence.weights(model.answers_).reshape(4000, 9)[:, :6].sum(1).mean() == (
        pytest.approx(6 / (1 + 5 * planted), rel=0.2)
    )


def test_a_group_of_independent_workers_keeps_its_say():
    crowd = simulate_awkward("ordinary", 3000)
    model = AutoAggregator(groups=dict.fromkeys(range(12), "students")).fit(crowd.answers)
    assert model.group_correlation_["students"] < 0.06
    everyone = AutoAggregator(groups=dict.fromkeys(range(30), "all")).fit(crowd.answers)
    assert everyone.group_correlation_["all"] == 0
    with pytest.raises(InputError, match="None of the workers"):
        AutoAggregator(groups={"nobody": "x"}).fit(crowd.answers)


@pytest.mark.parametrize("errors", [[0, 0, 0], [0, 0, 0, 0.02, 0.02], [0.02] * 3 + [0.5] * 8])
def test_workers_who_agree_because_they_are_right_are_no_copies(errors):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=200)
    table = table_of({k: noisy(truth, error, rng) for k, error in enumerate(errors)})
    assert not find_dependence(read_answers(table)).is_copy.any()
