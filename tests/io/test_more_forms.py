"""Packed files, surveys, research releases and tools' exports give what a plain table gives."""

import gzip
import json

import pandas as pd
import pytest

from macbook import InputError, InputWarning
from macbook.io import read_answer_files, read_answers
from macbook.io.features import read_feature_table
from macbook.io.gold import read_truths
from macbook.io.reading import Reading

pytestmark = pytest.mark.filterwarnings("error::macbook.InputWarning")

PLAIN = pd.DataFrame(
    [(t, w, "cat" if t == "007" or w == "C" else "dog") for t in ("007", "8") for w in "ABC"],
    columns=["task", "worker", "label"],
)
RECORDS = PLAIN.to_dict("records")


def json_lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.csv.gz", "a.TSV.GZ", "a.parquet"])
def test_every_container_holds_the_same_answers(tmp_path, rows, name):
    path = tmp_path / name
    if "parquet" in name:
        PLAIN.to_parquet(path)
    else:
        table = PLAIN.to_csv(index=False, sep="\t" if "TSV" in name else ",")
        text = (json_lines(RECORDS) if "jsonl" in name else table).encode()
        path.write_bytes(gzip.compress(text) if name.lower().endswith("gz") else text)
    assert rows(read_answers(path)) == rows(PLAIN)


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("a.csv.gz", gzip.compress(b"task,worker,label\n" * 50)[:-9], "damaged"),
        ("a.parquet", b"PAR1 and no more", "damaged"),
        ("a.jsonl", json_lines(RECORDS) + '{"task": ', "line 7"),
        ("a.csv", json_lines(RECORDS), r"\.jsonl"),
    ],
    ids=lambda value: value if str(value).startswith("a.") else "",
)
def test_a_broken_container_is_named(save, name, contents, cause):
    with pytest.raises(InputError, match=cause):
        read_answers(save(contents, name))


def test_features_in_parquet_keep_their_ids_and_numbers(tmp_path):
    features = pd.DataFrame({"x": [0.1, 1e-300]}, pd.Index(["007", "8"], name="task"))
    features.to_parquet(tmp_path / "f.parquet")
    assert read_feature_table(tmp_path / "f.parquet", Reading()).to_dict() == features.to_dict()


def test_each_file_may_be_one_worker(save, rows):
    paths = [
        save(own.drop(columns="worker").to_csv(index=False), f"{worker}.csv")
        for worker, own in PLAIN.groupby("worker")
    ]
    with pytest.raises(InputError, match="worker_from_file=True"):
        read_answers(paths)
    assert rows(read_answers(paths, worker_from_file=True)) == rows(PLAIN)


def test_qualtrics_has_a_row_for_each_worker(save, rows):
    text = (
        "StartDate,Progress,ResponseId,Q1,Q2\n"
        "Start Date,Progress,Response ID,Which tree?,And this?\n"
        + ",".join(['"{""ImportId"":""x""}"'] * 5)
        + "\n2026-01-02 10:00,100,R_1,oak,elm\n2026-01-02 11:00,50,R_2,oak,\n"
    )
    expected = [("Q1", "R_1", "oak"), ("Q1", "R_2", "oak"), ("Q2", "R_1", "elm")]
    assert rows(read_answers(save(text))) == expected
    assert rows(read_answers(save(text), layout="by-worker")) == expected


def test_a_row_for_each_task_and_label(save, rows):
    text = "text_id,emotion,Annotator-1,Annotator-2\na,joy,1,0\na,fear,0,\nb,joy,0,0\nb,fear,1,1\n"
    files = read_answer_files(save(text))
    assert len(files.answers) == 7
    assert rows(files)[:2] == [("a", "Annotator-1", "fear", 0), ("a", "Annotator-1", "joy", 1)]
    assert "task 'text_id'; label 'emotion'" in files.report.readings[0]


def test_prodigy_accepts_and_rejects_a_label(save, rows):
    asked = {"_input_hash": -5, "text": "Hello", "label": "RUDE"}
    said = {"ann": "accept", "bob": "reject", **dict.fromkeys("cdefghijk", "accept"), "z": "ignore"}
    records = [asked | {"_annotator_id": who, "answer": word} for who, word in said.items()]
    files = read_answer_files(save(json_lines(records), "a.jsonl"))
    assert rows(files)[:2] == [("-5", "ann", "RUDE", 1), ("-5", "bob", "RUDE", 0)]
    assert (len(files.answers), files.report.skipped) == (11, 1)


def test_prodigy_choices(save, rows):
    records = [
        {"_input_hash": int(task), "_annotator_id": worker, "answer": "accept", "accept": [label]}
        for task, worker, label in PLAIN.to_numpy()
    ]
    expected = rows(PLAIN.replace("007", "7"))
    assert rows(read_answers(save(json_lines(records), "a.jsonl"))) == expected


def test_label_studios_two_exports_agree(save, rows):
    def tick(label):
        return [{"from_name": "kind", "type": "choices", "value": {"choices": [label]}}]

    items = [
        {
            "id": number,
            "data": {"task": task, "text": f"About {task}"},
            "annotations": [
                {"completed_by": {"email": worker}, "result": tick(label)}
                for _, worker, label in own.to_numpy()
            ],
        }
        for number, (task, own) in enumerate(PLAIN.groupby("task"))
    ]
    flat = PLAIN.rename(columns={"worker": "annotator", "label": "kind"}).assign(
        id=[0] * 3 + [1] * 3, annotation_id=range(6), text="About " + PLAIN["task"], lead_time=1.5
    )
    from_json = rows(read_answers(save(items, "a.json")))
    assert from_json == rows(read_answers(save(flat.to_csv(index=False)))) == rows(PLAIN)


def test_a_label_studio_item_without_the_users_id_keeps_its_own(save, rows):
    result = [{"from_name": "kind", "type": "choices", "value": {"choices": ["cat"]}}]
    said = [{"completed_by": worker, "result": result} for worker in (1, 2)]
    items = [{"id": 5, "data": data, "annotations": said} for data in ({"task": "a"}, {})]
    assert read_answers(save(items, "a.json")).tasks.tolist() == ["5", "a"]


@pytest.mark.parametrize(
    ("texts", "counts"),
    [
        (["id,worker,label\n1,ann,cat\n2,bob,dog\n"], (2, 2)),
        (["task,worker,label\na,ann,cat\n", "task,worker,label\nb,bob,cat\n"], (2, 2)),
        (["task,worker,label\na b,ann,cat\na\u00a0b,bob,cat\n"], (2, 1)),
        (["task,worker,label\na,ann,cat\na,bob,\n"], (1, 1)),
    ],
)
def test_an_unusual_file_with_one_reading_gets_no_warning(save, texts, counts):
    files = read_answer_files([save(text, f"{number}.csv") for number, text in enumerate(texts)])
    assert (len(files.answers), files.answers.n_tasks) == counts
    assert files.report.warnings == ()


def test_a_warning_points_at_the_users_line():
    table = pd.DataFrame({"task": ["a", "b"], "worker": ["Ann", "ann"], "label": "cat"})
    with pytest.warns(InputWarning, match="look alike") as caught:
        read_answers(table)
    assert [warning.filename for warning in caught] == [__file__]


def test_row_numbers_and_remarks_are_no_features(save):
    text = "UNNAMED: 0,,task,x,Remarks\n0,0.0,a,1.5,checked\n1,1.0,b,2.5,\n"
    assert read_feature_table(save(text), Reading()).to_dict() == {"x": {"a": 1.5, "b": 2.5}}


def test_gold_without_a_header_keeps_a_first_row_in_other_letters(save):
    gold = read_truths(save("9,CAT\n8,dog\n"), read_answers(PLAIN), Reading())
    assert gold.to_dict() == {"8": "dog", "9": "cat"}
