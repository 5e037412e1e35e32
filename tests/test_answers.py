"""The container for answers."""

import pickle

import numpy as np
import pandas as pd
import pytest

from macbook.answers import UNKNOWN, Answers
from macbook.errors import InputError

SINGLE = pd.DataFrame(
    {"task": ["b", "a", "a"], "worker": ["u", "v", "u"], "label": ["dog", "cat", "cat"]}
)
MULTI = pd.DataFrame(
    {
        "task": [2, 1, 1],
        "worker": ["u", "u", "v"],
        "label": ["sun", "sea", "sea"],
        "answer": [1, 0, 1],
    }
)


@pytest.mark.parametrize("table", [SINGLE, MULTI])
def test_a_table_survives_coding_and_pickling(table):
    answers = pickle.loads(pickle.dumps(Answers.from_frame(table)))
    pd.testing.assert_frame_equal(answers.to_frame(), table)
    assert answers.multilabel == ("answer" in table)
    assert Answers.from_frame(table[::-1]).tasks.equals(answers.tasks)


def test_counts_match_a_tally():
    rng = np.random.default_rng(0)
    task, worker, label, value = rng.integers([5, 4, 3, 2], size=(200, 4)).T
    answers = Answers.empty(6, 4, labels=3).with_rows(
        task=task, worker=worker, label=label, value=value
    )
    tally = np.zeros((6, 3, 2), dtype=int)
    for cell in zip(task, label, value, strict=True):
        tally[cell] += 1
    np.testing.assert_array_equal(answers.counts(), tally)
    np.testing.assert_array_equal(answers.for_label(1).counts()[:, 0], tally[:, 1])
    assert answers.take(slice(0)).counts().sum() == 0


@pytest.mark.parametrize(
    "bad", [{"task": [2]}, {"worker": [-1]}, {"value": [0.5]}, {"label": [0, 0]}]
)
def test_codes_must_point_at_names(bad):
    row = {"task": [0], "worker": [0], "label": [0], "value": [0]}
    with pytest.raises(InputError, match=next(iter(bad))):
        Answers.empty(2, 2, classes=2).with_rows(**row | bad)


def test_bad_names_and_tables():
    for build in (
        lambda: Answers.empty(2, 2),
        lambda: Answers.empty(["a", "a"], 2, classes=2),
        lambda: Answers.from_frame(SINGLE.drop(columns="worker")),
        lambda: Answers.from_frame(SINGLE.assign(label=[None, "cat", "cat"])),
        lambda: Answers.from_frame(MULTI.assign(answer=2)),
        lambda: Answers.from_frame(SINGLE).extend(Answers.from_frame(MULTI)),
    ):
        with pytest.raises(InputError):
            build()


def test_reindexing_changes_codes_and_not_meaning():
    answers = Answers.from_frame(SINGLE)
    other = answers.reindex(tasks=["z", "b", "a"], classes=["dog", "owl", "cat"])
    assert (other.task.tolist(), other.value.tolist()) == ([1, 2, 2], [0, 2, 2])
    pd.testing.assert_frame_equal(other.to_frame(), SINGLE)
    with pytest.raises(InputError, match="'v', which is not among the workers"):
        answers.reindex(workers=["u"])


@pytest.mark.parametrize("table", [SINGLE, MULTI])
def test_extending_keeps_old_codes(table):
    first = Answers.from_frame(table[:1])
    both = first.extend(Answers.from_frame(table[1:]))
    pd.testing.assert_frame_equal(both.to_frame(), table)
    assert both.tasks[0] == first.tasks[0]
    assert len(first) == 1


def test_gold_in_each_form():
    single, multi = Answers.from_frame(SINGLE), Answers.from_frame(MULTI)
    single, multi = (
        single.reindex(tasks=["a", "b"]),
        multi.reindex(tasks=[1, 2], labels=multi.labels),
    )
    for gold in ({"b": "dog"}, pd.Series({"b": "dog", "a": None}), [None, "dog"]):
        assert single.encode_gold(gold).tolist() == [[UNKNOWN], [1]]
    for gold in (pd.DataFrame({"sun": [True]}, index=[2]), [[np.nan, np.nan], [np.nan, 1]]):
        assert multi.encode_gold(gold).tolist() == [[UNKNOWN, UNKNOWN], [UNKNOWN, 1]]
    assert (single.encode_gold(None) == UNKNOWN).all()


@pytest.mark.parametrize(
    ("table", "gold", "message"),
    [
        (SINGLE, {"z": "cat"}, "task 'z'"),
        (SINGLE, {"a": "owl"}, "class 'owl'"),
        (SINGLE, ["cat"], "shape"),
        (SINGLE, pd.Series(["cat", "dog"], index=["a", "a"]), "twice"),
        (MULTI, {1: 0}, "table of tasks by labels"),
        (MULTI, pd.DataFrame({"sky": [1]}, index=[1]), "label 'sky'"),
        (MULTI, pd.DataFrame({"sea": ["yes"]}, index=[1]), "'yes'"),
    ],
)
def test_bad_gold_is_named(table, gold, message):
    with pytest.raises(InputError, match=message):
        Answers.from_frame(table).encode_gold(gold)
