from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from macbook import InputError
from macbook.aggregation import AutoAggregator, OrdinalModel
from macbook.aggregation.dependence import ALONE, Agreements, find_dependence
from macbook.crowds import simulate_awkward
from macbook.crowds.planted import plant_communities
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
    shares = pd.crosstab(answers.worker, answers.value, normalize="index").to_numpy()
    found = Agreements(answers).likeness(sparse.csr_array(1.0 * (group == [[0], [1]])))
    pairs = [
        (answers.value[a] == answers.value[b], answers.worker[[a, b]])
        for a, b in combinations(range(len(answers)), 2)
        if answers.task[a] == answers.task[b]
    ]
    for g in (0, 1):
        for kind, n_members in enumerate((2, 1, 0)):
            own = [(same, both) for same, both in pairs if np.sum(group[both] == g) == n_members]
            alike = [same for same, _ in own]
            by_chance = np.mean([np.dot(*shares[both]) for _, both in own])
            kappa = (np.mean(alike) - by_chance) / (1 - by_chance)
            assert (found.pairs[kind, g], found.agreement[kind, g]) == pytest.approx(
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
    assert len(find_dependence(read_answers(table)).copiers) == 0


@pytest.mark.parametrize("n_communities", [3, 4])
def test_experts_among_biased_workers_are_no_copies(n_communities):
    answers = plant_communities(n_communities, n_workers=12, n_tasks=4000).answers
    assert len(find_dependence(answers).copiers) == 0


@pytest.mark.parametrize(("shared_error", "slip"), [(0.25, 0.02), (0.5, 0.02), (0.1, 0.0)])
def test_a_ring_that_nobody_named_is_found_whole_and_alone(shared_error, slip):
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=600)
    shared = noisy(truth, shared_error, rng)
    said = [noisy(shared, slip, rng) for _ in range(4)] + [noisy(truth, 0.2, rng) for _ in range(5)]
    found = find_dependence(read_answers(table_of(dict(enumerate(said))))).found
    assert found.group.tolist() == [0] * 4 + [ALONE] * 5
    planted = np.corrcoef(said[0] != truth, said[1] != truth)[0, 1]
    assert found.correlation[0] == pytest.approx(planted, abs=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_a_guesser_is_no_witness_against_workers_who_always_agree(seed):
    rng = np.random.default_rng(seed)
    truth, guesses = rng.integers(2, size=(2, 100))
    for outsider in (guesses, 1 - truth):
        answers = read_answers(np.column_stack([truth, truth, truth, outsider]))
        assert AutoAggregator().fit_predict(answers).tolist() == truth.tolist()
