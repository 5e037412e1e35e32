"""One small crowd in every shape of JSON and of votes, and clean files that must not be stopped."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest

from macbook.answers import UNNAMED
from macbook.datasets import MULTI_LABEL_CROWDS, SINGLE_LABEL_CROWDS, load_crowd
from macbook.errors import InputError
from macbook.io import read_answer_files, read_answers

TREES = ["oak", "elm", "ash"]
SAID = {
    f"t{n}": {worker: TREES[(n + (n % 4 == j)) % 3] for j, worker in enumerate(["ann", "bo", "cy"])}
    for n in range(9)
}
ROWS = sorted((task, *answer) for task, said in SAID.items() for answer in said.items())
RECORDS = [dict(zip(["task", "worker", "label"], row, strict=True)) for row in ROWS]


def listed(said):
    return [{"annotator": worker, "label": tree} for worker, tree in said.items()]


SHAPES = {
    "a record for each answer": RECORDS,
    "wrapped": {"version": 2, "data": RECORDS},
    "pandas's columns": pd.DataFrame(RECORDS).to_dict(),
    "a map of maps": SAID,
    "a map of lists": {task: listed(said) for task, said in SAID.items()},
    "a nested list": [{"id": t, "text": f"A {t}", "responses": listed(s)} for t, s in SAID.items()],
    "a nested map": [{"id": task, "annotations": said} for task, said in SAID.items()],
    "a nested map by task": {t: {"split": "dev", "annotations": s} for t, s in SAID.items()},
    "two lists": [{"id": t, "annotators": [*s], "labels": [*s.values()]} for t, s in SAID.items()],
    "two lists in text": {
        task: {"annotators": ",".join(said), "annotations": ",".join(said.values())}
        for task, said in SAID.items()
    },
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_every_shape_of_json_gives_the_same_answers(save, rows, shape):
    assert rows(read_answers(save(shape, "a.json"))) == ROWS
    if isinstance(shape, list):
        assert rows(read_answers(save("\n".join(map(json.dumps, shape)), "a.jsonl"))) == ROWS


def test_two_nested_questions_need_a_choice(save, rows):
    tone = dict.fromkeys(["ann", "bo", "cy"], "calm")
    path = save([{"id": task, "tree": said, "tone": tone} for task, said in SAID.items()], "a.json")
    with pytest.raises(InputError, match=r"'tree', 'tone'.*label_column"):
        read_answers(path)
    assert rows(read_answers(path, label_column="tree")) == ROWS


def test_counts_and_lists_give_the_same_unnamed_votes(save, rows):
    table = pd.DataFrame(RECORDS)
    counts = pd.crosstab(table["task"], table["label"])
    lists = table.groupby("task")["label"].agg(list).rename("labels")
    expected = sorted((task, UNNAMED, tree) for task, _, tree in ROWS)
    assert rows(read_answers(save(counts.to_csv()), layout="counts")) == expected
    assert rows(read_answers(save(counts.T.to_dict(), "a.json"), layout="counts")) == expected
    assert rows(read_answers(save(lists.to_csv()))) == expected
    assert rows(read_answers(save(lists.map(";".join).to_csv()))) == expected
    assert rows(read_answers(save(lists.to_dict(), "a.json"))) == expected


@pytest.mark.parametrize("typed", [" ['elm', 'oak', 'oak'] ", "['elm',\u00a0 'oak',\u00a0'oak']"])
def test_spaces_in_and_around_a_list_of_votes_change_nothing(save, rows, typed):
    path = save(f"id,labels\na,\"{typed}\"\nb,\"['elm', 'elm']\"\n")
    assert [row[2] for row in rows(read_answers(path))] == ["elm", "oak", "oak", "elm", "elm"]


@pytest.mark.parametrize("title", ["", "Trees, 2024\n\n"])
def test_a_tallys_tasks_are_named_alike_with_a_title_or_without(save, title):
    path = save(f"{title}ann,bo,cy,count\noak,oak,oak,2\noak,elm,oak,1\nelm,elm,elm,1\n")
    assert list(read_answers(path).tasks) == ["1-1", "1-2", "2-1", "3-1"]


@pytest.mark.parametrize("count", ["-1", "1.5", "many"])
def test_a_count_is_a_whole_number(save, count):
    with pytest.raises(InputError, match=r"row 3: .* is no count of votes"):
        read_answers(save(f"task,oak,elm\na,1,2\nb,{count},3\n"), layout="counts")


@pytest.mark.parametrize("typed", ["1000.0", "\u200b1000", "1000\u00a0", "\ufeff1000"])
def test_ids_that_differ_unseen_are_one_in_either_order(save, rows, typed):
    files = [
        save("task,worker,label\n1000,ann,oak\n"),
        save(f"task,worker,label\n{typed},bo,oak\n", "b.csv"),
    ]
    for order in itertools.permutations(files):
        assert list(read_answers(list(order)).tasks) == ["1000"]


def test_several_inputs_of_toloka_name_a_task_together(save):
    header = "INPUT:left\tINPUT:right\tOUTPUT:result\tASSIGNMENT:task_id\tASSIGNMENT:worker_id"
    lines = [f"a\t{right}\tL\t{w}{right}\t{w}" for right in "bc" for w in ("ann", "bo")]
    assert list(read_answers(save("\n".join([header, *lines]), "a.tsv")).tasks) == [
        "a | b",
        "a | c",
    ]


@pytest.mark.parametrize("seed", range(40))
def test_a_clean_wide_table_is_never_stopped(save, seed):
    rng = np.random.default_rng(seed)
    n_tasks, n_workers, n_classes = rng.integers([8, 2, 2], [200, 9, 6])
    truth = rng.integers(n_classes, size=(n_tasks, 1))
    guesses = rng.integers(n_classes, size=(n_tasks, n_workers))
    said = np.where(rng.random(guesses.shape) < rng.uniform(0.2, 0.9, n_workers), truth, guesses)
    table = pd.DataFrame(said).add_prefix("coder ").rename_axis("item")
    assert len(read_answers(save(table.to_csv()))) == said.size


@pytest.mark.parametrize("name", [*SINGLE_LABEL_CROWDS, *MULTI_LABEL_CROWDS])
def test_a_public_crowd_reads_from_a_file_with_no_option(tmp_path, name):
    answers = load_crowd(name).answers
    answers.to_frame().to_csv(tmp_path / "answers.csv", index=False)
    files = read_answer_files(tmp_path / "answers.csv", ratings=answers.graded)
    assert files.report.warnings == ()
    assert len(files.answers) > 0.9 * len(answers)
