"""Row order, the choice of ids and the layout make no difference."""

import json
import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from macbook.aggregation import DawidSkene
from macbook.errors import InputError
from macbook.io import read_answer_files, read_answers, write_table

quick = settings(max_examples=30, deadline=None, derandomize=True, database=None)
names = st.text(st.characters(exclude_categories=["C", "Z"]) | st.sampled_from(" ,;\"'=0"))
names = names.filter(lambda name: name and name == unicodedata.normalize("NFC", name.strip()))


def crowd(seed, labels=None):
    """Simulated answers, with two in three of the (task, worker) pairs asked."""
    rng = np.random.default_rng(seed)
    pairs = [(f"t{task}", f"w{worker}") for task in range(12) for worker in range(4)]
    table = pd.DataFrame(pairs, columns=["task", "worker"]).sample(32, random_state=seed)
    if labels is None:
        return table.assign(label=rng.choice(["cat", "None", "007"], len(table)))
    table = table.merge(pd.DataFrame({"label": labels}), how="cross")
    return table.assign(answer=rng.integers(2, size=len(table)))


def export(ticks):
    def annotation(worker, names):
        entry = {"type": "choices", "from_name": "c", "value": {"choices": names}}
        return {"completed_by": {"email": worker}, "result": [entry] if names else []}

    return json.dumps(
        [
            {"data": {"id": task}, "annotations": [*map(annotation, own.worker, own.labels)]}
            for task, own in ticks.groupby("task")
        ]
    )


def as_mturk(ticks, column, cells):
    table = {"WorkerId": ticks.worker, "Input.id": ticks.task, column: cells}
    return pd.DataFrame(table).to_csv(index=False)


@pytest.mark.parametrize("seed", range(3))
def test_each_single_label_layout_gives_the_same_labels(save, seed):
    table = crowd(seed)
    wide = table.pivot(index="task", columns="worker", values="label")
    sources = [
        wide,
        save(wide.to_csv(sep=";"), "wide.csv"),
        save(table[["worker", "task", "label"]].to_csv(index=False, header=False), "bare.csv"),
        save([list(table), *table.to_numpy().tolist()], "long.xlsx"),
        save(export(table.assign(labels=[[name] for name in table.label])), "export.json"),
        save(as_mturk(table, "Answer.c.label", table.label), "mturk.csv"),
        [table[:10], table[10:].rename(columns={"label": "answer"})],
    ]
    expected = DawidSkene().fit(read_answers(table)).posterior_
    for source in sources:
        pd.testing.assert_frame_equal(
            read_answers(source).to_frame(), read_answers(table).to_frame()
        )
        np.testing.assert_array_equal(DawidSkene().fit(read_answers(source)).posterior_, expected)
    array = wide.loc[sorted(wide.index)].to_numpy()
    np.testing.assert_array_equal(DawidSkene().fit(read_answers(array)).posterior_, expected)


@pytest.mark.parametrize("seed", range(3))
def test_each_multi_label_layout_gives_the_same_answers(save, rows, seed):
    table = crowd(seed, labels=["None", "sea", "sun"])
    grid = table.pivot(index=["task", "worker"], columns="label", values="answer")
    ticks = grid.apply(lambda row: list(row.index[row == 1]), axis=1).reset_index(name="labels")
    sources = [
        ticks,
        save(grid.to_csv(), "grid.csv"),
        save(ticks.to_csv(index=False), "lists.csv"),
        save(ticks.assign(labels=ticks.labels.map("#".join)).to_csv(index=False), "doccano.csv"),
        save(export(ticks), "export.json"),
        save(as_mturk(ticks, "Answer.c.labels", ticks.labels.map(json.dumps)), "mturk.csv"),
    ]
    for source in sources:
        assert rows(read_answers(source)) == rows(table)


cells = st.tuples(*map(st.sampled_from, ("abc", "uv", ["x", "X", "y", None])))


@quick
@given(st.lists(cells, min_size=1, max_size=12), st.randoms())
def test_order_changes_nothing_even_with_repeats_and_conflicts(rows, table, random):
    def read(*parts):
        return read_answer_files(
            [pd.DataFrame(p, columns=["task", "worker", "answer"]) for p in parts], repeated="drop"
        )

    shuffled = random.sample(table, len(table))
    first, second = read(table), read(shuffled[:3], shuffled[3:])
    # Readings and doubts are told file by file.
    told = {"readings": (), "warnings": ()}
    assert replace(first.report, **told) == replace(second.report, **told)
    assert first.answers.to_frame().equals(second.answers.to_frame())
    assert first.pending.equals(second.pending)

    said = {}
    for task, worker, answer in table:
        said.setdefault((task, worker), set()).update(answer.lower() if answer else ())
    consistent = sorted((*pair, *answers) for pair, answers in said.items() if len(answers) == 1)
    assert [(task, worker, label.lower()) for task, worker, label in rows(first)] == consistent
    assert rows(first.pending) == sorted(pair for pair, answers in said.items() if not answers)


@quick
@given(st.lists(names, min_size=16, max_size=16, unique=True), st.sampled_from(["csv", "xlsx"]))
def test_any_ids_survive_a_file(tmp_path_factory, rows, ids, suffix):
    table = crowd(0)
    renamed = table.replace(
        dict(zip([*table.task.unique(), *table.worker.unique()], ids, strict=True))
    )
    path = tmp_path_factory.mktemp("ids") / f"answers.{suffix}"
    write_table(renamed, path)
    assert rows(read_answers(path, exact_ids=True)) == rows(renamed)


pieces = [
    "task",
    "worker",
    "label",
    "labels",
    "answer",
    "gold",
    "a",
    "1",
    "0",
    "[]",
    "a#b",
    '"',
    "",
]
lines = st.lists(st.sampled_from(pieces), max_size=5).map(",".join)


@settings(quick, max_examples=150)
@given(st.sampled_from(["", "task,worker,", "task,"]), st.lists(lines, max_size=5))
def test_any_text_is_read_or_refused_in_one_sentence(tmp_path_factory, start, text):
    path = tmp_path_factory.mktemp("any") / "answers.csv"
    path.write_text(start + "\n".join(text))
    try:
        answers = read_answer_files(path).answers
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert answers.counts().sum() == len(answers)
