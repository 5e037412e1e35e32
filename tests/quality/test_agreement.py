"""Agreement against pair-by-pair definitions, scikit-learn, and the coverage of its intervals."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from macbook import Answers, InputError
from macbook.campaign import Campaign
from macbook.quality import (
    agreement_table,
    cohen_kappa,
    fleiss_kappa,
    krippendorff_alpha,
    observed_agreement,
)


def ratings(n_tasks, seed=0, missing=0.3):
    rng = np.random.default_rng(seed)
    felt = rng.normal(2, 1, (n_tasks, 1)) + rng.normal([0, 0.3, -0.3, 0], 0.7, (n_tasks, 4))
    task, worker = np.nonzero(rng.random(felt.shape) >= missing)
    value = np.clip(felt.round(), 0, 4).astype(int)[task, worker]
    names = Answers.empty(n_tasks, 4, classes=[0, 1, 2, 5, 9])
    return names.with_rows(task=task, worker=worker, label=0 * task, value=value)


ANSWERS = ratings(60)
TASKS = [own.tolist() for _, own in ANSWERS.to_frame().groupby("task")["label"] if len(own) > 1]
VALUES = np.concatenate(TASKS)


def between(first, second):
    """Krippendorff's ordinal distance: the answers between two grades, and half of their own."""
    low, high = sorted([first, second])
    inside = np.sum((low <= VALUES) & (high >= VALUES))
    return (inside - (np.sum(low == VALUES) + np.sum(high == VALUES)) / 2) ** 2


@pytest.mark.parametrize(
    ("scale", "distance"),
    [("nominal", np.not_equal), ("ordinal", between), ("interval", lambda a, b: (a - b) ** 2)],
)
def test_alpha_is_its_definition(scale, distance):
    within = sum(distance(*pair) / (len(own) - 1) for own in TASKS for pair in permutations(own, 2))
    by_chance = np.mean([distance(*pair) for pair in permutations(VALUES, 2)])
    expected = 1 - within / len(VALUES) / by_chance
    assert krippendorff_alpha(ANSWERS, scale).value == pytest.approx(expected)


def test_observed_agreement_and_fleiss_are_their_definitions():
    observed = np.mean([np.mean([a == b for a, b in permutations(own, 2)]) for own in TASKS])
    shares = np.mean([np.bincount(own, minlength=10) / len(own) for own in TASKS], axis=0)
    assert observed_agreement(ANSWERS).value == pytest.approx(observed)
    chance = shares @ shares
    assert fleiss_kappa(ANSWERS).value == pytest.approx((observed - chance) / (1 - chance))


def test_cohen_is_scikit_learns():
    both = ANSWERS.to_frame().pivot(index="task", columns="worker")["label"][[1, 2]].dropna()
    assert cohen_kappa(ANSWERS, [1, 2]).value == pytest.approx(cohen_kappa_score(both[1], both[2]))


@pytest.mark.parametrize(
    "measure",
    [
        observed_agreement,
        fleiss_kappa,
        lambda answers: cohen_kappa(answers, [1, 2]),
        krippendorff_alpha,
        lambda answers: krippendorff_alpha(answers, "ordinal"),
        lambda answers: krippendorff_alpha(answers, "interval"),
    ],
)
def test_intervals_cover_as_often_as_they_say(measure):
    truth = measure(ratings(100_000, seed=1000)).value
    draws = np.array([measure(ratings(150, seed)) for seed in range(400)])
    assert 0.91 < np.mean((draws[:, 1] <= truth) & (truth <= draws[:, 2])) < 0.985


def test_named_grades_need_their_order():
    names = dict(zip([0, 1, 2, 5, 9], ["awful", "poor", "fair", "good", "best"], strict=True))
    table = ANSWERS.to_frame().replace({"label": names})
    with pytest.raises(InputError, match="'awful' is no number"):
        krippendorff_alpha(table, "ordinal")
    found = krippendorff_alpha(table, "ordinal", order=list(names.values()))
    assert found == pytest.approx(krippendorff_alpha(ANSWERS, "ordinal"))


def test_every_answer_may_be_a_value_of_its_own():
    rows = np.arange(400_000)
    answers = Answers.empty(200_000, 2, classes=len(rows))
    answers = answers.with_rows(task=rows // 2, worker=rows % 2, label=0 * rows, value=rows)
    assert krippendorff_alpha(answers, "interval").value > 0.999
    assert krippendorff_alpha(answers).value == pytest.approx(0, abs=1e-9)


def test_no_pairs_or_no_variety_is_undefined_and_unanimity_is_not_certain():
    def table(first, second):
        return pd.DataFrame({"task": [*range(20)] * 2, "worker": [*"a" * 20, *"b" * 20]}).assign(
            label=[*first, *second]
        )

    assert np.isnan(krippendorff_alpha(table("x" * 20, "x" * 20))).all()
    assert agreement_table(table("xy" * 10, "xy" * 10)[:20])["value"].isna().all()
    value, low, high = cohen_kappa(table("xy" * 10, "xy" * 10))
    assert (value, high) == (1, 1)
    assert 0.5 < low < 0.9


def test_multi_label_work_has_rows_for_each_label():
    frame = ANSWERS.to_frame()
    grades = frame.pop("label")
    table = pd.concat(frame.assign(label=f"over {n}", answer=(grades > n) * 1) for n in (1, 2))
    rows = agreement_table(table).set_index(["label", "measure"])
    alone = krippendorff_alpha(frame.assign(label=(grades > 2) * 1))
    assert rows.loc["over 2", "Krippendorff's alpha"].tolist() == pytest.approx(alone)
    assert krippendorff_alpha(table, label="over 2") == pytest.approx(alone)
    assert f"'over 2' {alone.value:.2f} (95% interval {alone.low:.2f}" in Campaign(table).summary()
    with pytest.raises(InputError, match="Name a label"):
        fleiss_kappa(table)
