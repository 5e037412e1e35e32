import numpy as np
import pandas as pd
import pytest

from macbook import InputError
from macbook.aggregation import AutoAggregator, SmoothedVote
from macbook.answers import Answers
from macbook.crowds import simulate_awkward
from macbook.crowds.ratings import plant_raters, plant_viewpoints
from macbook.datasets import load_ratings
from macbook.quality import compare_groups, find_groups, replacement_test, soft_labels
from macbook.quality.groups import overlap
from macbook.studies.viewpoints import crowd_without_groups


def members(groups):
    return sorted(sorted(own.index) for _, own in groups.groupby(groups))


@pytest.mark.parametrize("seed", range(3))
def test_planted_viewpoints_are_found_and_the_careless_are_in_neither(seed):
    found = find_groups(plant_viewpoints(seed=seed).answers)
    assert members(found) == [[0, 1, 2, 3], [4, 5, 6, 7]]


def test_crowds_with_no_groups_seldom_get_any():
    assert sum(len(find_groups(crowd_without_groups(seed))) > 0 for seed in range(500, 520)) <= 1


def test_leniency_on_a_scale_and_copying_make_no_groups():
    assert find_groups(plant_raters(2000).answers, scores=np.arange(5.0)).empty
    assert find_groups(simulate_awkward("copiers").answers).empty


def test_the_overlap_is_the_correlation_of_the_views_and_its_error_is_its_spread():
    crowds = [plant_viewpoints(n_tasks=1000, seed=seed) for seed in range(150)]
    found = np.array([overlap(c.answers, np.arange(4), np.arange(4, 8)) for c in crowds])
    assert found[:, 0].mean() == pytest.approx(np.sqrt(0.25 * 0.5 / (0.75 * 0.5)), abs=0.01)
    assert found[:, 1].mean() == pytest.approx(found[:, 0].std(), rel=0.3)
    table = compare_groups(crowds[0].answers, crowds[0].groups)
    assert table[table["differ"]][["first", "second"]].to_numpy().tolist() == [["strict", "broad"]]


def test_it_finds_brexits_two_groups_of_three():
    crowd = load_ratings("brexit")
    for seed in range(3):
        assert members(find_groups(crowd.answers, random_state=seed)) == members(crowd.groups)


@pytest.mark.filterwarnings("ignore::macbook.InputWarning")
@pytest.mark.parametrize("spread", [0.7, 3.0])
def test_soft_labels_are_near_the_exact_posterior_mean_of_a_beta_crowd(spread):
    rng = np.random.default_rng(0)
    shares = rng.beta(spread, spread, 3000)
    task, worker = np.repeat(np.arange(3000), 5), rng.random((3000, 30)).argsort()[:, :5].ravel()
    rows = {"task": task, "worker": worker, "label": 0 * task}
    answers = Answers.empty(3000, 30, classes=2).with_rows(
        **rows, value=rng.random(len(task)) < shares[task]
    )
    exact = SmoothedVote(spread).fit(answers).posterior_
    assert np.abs(soft_labels(AutoAggregator().fit(answers)) - exact).mean(axis=None) < 0.025


def with_candidate(error, seed=0, n_tasks=300):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=n_tasks)
    errors = {"ann": 0.15, "bob": 0.15, "cy": 0.15, "dee": 0.15, "bot": error}
    return pd.DataFrame({who: truth ^ (rng.random(n_tasks) < p) for who, p in errors.items()})


def test_a_good_candidate_passes_a_poor_one_fails_and_an_equal_is_covered():
    assert replacement_test(with_candidate(0.05), "bot").passes
    poor = replacement_test(with_candidate(0.35), "bot")
    assert not poor.passes and poor.lead.high < -0.05
    leads = [replacement_test(with_candidate(0.15, seed), "bot").lead for seed in range(100)]
    assert 0.88 <= np.mean([low <= 0 <= high for _, low, high in leads]) < 1


def test_the_lead_is_what_a_loop_counts():
    wide = with_candidate(0.25, n_tasks=60)
    people = wide.drop(columns="bot")
    table = replacement_test(wide, "bot").people
    for who in people:
        rest = people.drop(columns=who)
        closer = rest.eq(wide["bot"], axis=0).sum(axis=1) - rest.eq(wide[who], axis=0).sum(axis=1)
        assert table.loc[who, "lead"] == pytest.approx(np.sign(closer).mean())
    with pytest.raises(InputError, match="no worker 'bto'"):
        replacement_test(wide, "bto")
    with pytest.raises(InputError, match="No person shares"):
        replacement_test(wide, "bot", people=["ann"])


# The winning rates and advantage probabilities that the authors' own notebook prints.
PUBLISHED = {
    ("stars", 0.1): {"gpt-4o": (0.90, 0.90), "llama-31": (0.60, 0.85), "mistral-v03": (0.50, 0.83)},
    ("prompts", 0.15): {"gpt-4o": (0.69, 0.76), "gemini_pro": (0.08, 0.63)},
}


@pytest.mark.parametrize(("name", "margin"), PUBLISHED)
def test_it_gives_the_published_results(name, margin):
    crowd = load_ratings(name)
    people = crowd.answers.workers.difference(crowd.groups.index)
    for model, published in PUBLISHED[name, margin].items():
        how = {"people": people, "scores": np.arange(5.0), "margin": margin}
        result = replacement_test(crowd.answers, model, **how)
        assert (result.winning_rate, result.advantage) == pytest.approx(published, abs=0.005)
