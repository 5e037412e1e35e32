import numpy as np
import pytest

from macbook.aggregation import AutoAggregator, VoteShares
from macbook.answers import Answers
from macbook.crowds import RecordedCrowd
from macbook.crowds.planted import plant_communities
from macbook.errors import InputError
from macbook.experiments import LABELLING_SELECTORS, labelling_curve
from macbook.metrics import score_posterior

CROWD = plant_communities(2, n_workers=12, n_tasks=60, answers_per_task=3)


def curve(selector, crowd=CROWD, truth=CROWD.gold, **settings):
    settings = {"budget": 120, "every": 30, "batch_size": 10, "random_state": 0} | settings
    return labelling_curve(VoteShares(), selector, crowd, CROWD.answers, truth, **settings)


@pytest.mark.parametrize("selector", LABELLING_SELECTORS)
def test_a_recorded_crowd_runs_out_at_the_score_of_all_its_answers(selector):
    last = curve(selector, RecordedCrowd(CROWD.answers), budget=1000).iloc[-1]
    whole = VoteShares().fit(CROWD.answers).posterior_
    expected = {"answers": 180, "estimated_error": 1 - whole.max(axis=1).mean()}
    expected |= score_posterior(whole, CROWD.answers, CROWD.gold)
    assert last.to_dict() == pytest.approx(expected)


def test_one_seed_gives_every_selector_the_same_start():
    starts = {tuple(curve(name).iloc[0]) for name in LABELLING_SELECTORS}
    assert len(starts) == 1


def test_the_truth_only_scores():
    rule = "uncertain task, best worker"
    right, wrong = curve(rule), curve(rule, truth=(CROWD.gold + 1) % 4)
    assert right["estimated_error"].equals(wrong["estimated_error"])
    assert not right["accuracy"].equals(wrong["accuracy"])


def test_each_rule_beats_chance_where_half_the_crowd_guesses():
    crowd = plant_communities(2, n_workers=12, n_tasks=300)
    final = {
        name: labelling_curve(
            AutoAggregator(),
            name,
            crowd,
            crowd.answers,
            crowd.gold,
            budget=1050,
            every=750,
            batch_size=150,
            random_state=0,
        )["accuracy"].iloc[-1]
        for name in LABELLING_SELECTORS
    }
    assert final.pop("random task, random worker") + 0.03 < min(final.values())


def test_multi_label_work_starts_with_an_answer_for_each_label():
    task, worker, label = np.indices((5, 3, 2)).reshape(3, -1)
    truth = np.arange(10).reshape(5, 2) % 3 == 0
    answers = Answers.empty(5, 3, labels=2).with_rows(
        task=task, worker=worker, label=label, value=truth[task, label]
    )
    rule, crowd = "uncertain task, random worker", RecordedCrowd(answers)
    table = labelling_curve(VoteShares(), rule, crowd, answers, truth, budget=14, every=4)
    assert table[["answers", "micro_f1"]].to_numpy().tolist() == [[10, 1], [14, 1]]


def test_bad_settings_are_refused():
    with pytest.raises(InputError, match="choose from"):
        curve("entropy")
    with pytest.raises(InputError, match="one answer for each question: 60"):
        curve("random task, random worker", budget=59)
