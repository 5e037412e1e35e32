"""Exports from Label Studio and MTurk."""

import json
from xml.etree import ElementTree

import pandas as pd
import pytest

from macbook.errors import InputError
from macbook.io import label_studio_config, read_answer_files, read_answers, write_label_studio


def annotation(by, *ticks, control="topic", **flags):
    entry = {"type": "choices", "from_name": control, "value": {"choices": list(ticks)}}
    return {"completed_by": by, "result": [entry] if ticks else [], **flags}


def item(number, *annotations, **data):
    return {"id": number, "data": {"text": "...", **data}, "annotations": list(annotations)}


def test_nothing_ticked_means_none_apply_unless_cancelled(save, rows):
    export = [
        item(1, annotation(4, "sea", "sun"), annotation({"id": 5, "email": "v@example.org"})),
        item(2, annotation(4, was_cancelled=True), annotation(9, "sun", ground_truth=True)),
        item(3),
    ]
    files = read_answer_files(save(export, "export.json"))
    assert rows(files) == [
        ("1", "4", "sea", 1),
        ("1", "4", "sun", 1),
        ("1", "v@example.org", "sea", 0),
        ("1", "v@example.org", "sun", 0),
    ]
    assert (files.report.skipped, rows(files.declined)) == (1, [("2", "4", "")])
    assert files.gold.to_dict("index") == {"2": {"sea": 0, "sun": 1}}
    assert list(files.answers.tasks) == ["1", "2", "3"]


def test_single_ticks_are_classes_unless_something_says_otherwise(save, rows):
    export = [item(1, annotation(4, "cat"), id="007"), item(2, annotation(4, "dog"), id="008")]
    path = save(export, "export.json")
    assert rows(read_answers(path)) == [("007", "4", "cat"), ("008", "4", "dog")]
    assert read_answers(path, layout="sets").multilabel
    assert read_answers([path, save("task,worker,labels\na,u,cat\n")]).multilabel
    path = save([*export, item(3, annotation(4))], "export.json")
    with pytest.raises(InputError, match=r"nothing ticked.*layout='sets'.*layout='long'"):
        read_answer_files(path)
    assert read_answer_files(path, layout="long").report.skipped == 1


def test_options_pick_the_control_and_the_id(save, rows):
    both = annotation(4, "cat")
    both["result"] += annotation(4, "sharp", control="quality")["result"]
    path = save([item(1, both, photo="p.jpg")], "export.json")
    with pytest.raises(InputError, match="label_column"):
        read_answers(path)
    answers = read_answers(path, label_column="Quality", task_column="photo")
    assert rows(answers) == [("p.jpg", "4", "sharp")]


@pytest.mark.parametrize("contents", [[1], [{"id": 1, "topic": "cat"}], {"a": 1}, '"text"', "null"])
def test_other_json_is_refused(save, contents):
    with pytest.raises(InputError, match=r"list of JSON objects|a table of three columns"):
        read_answers(save(contents, "export.json"))


def test_a_batch_goes_out_and_comes_back(tmp_path, save, rows):
    batch = pd.DataFrame(
        {"task": ["007", "=1+1", "x"], "worker": ["ann", None, "bob"], "label": "sea", "answer": ""}
    )
    path = tmp_path / "import.json"
    write_label_studio(batch, path)
    asked = [("007", "ann", "sea"), ("=1+1", "", "sea"), ("x", "bob", "sea")]
    assert rows(read_answer_files(path).pending) == asked

    replies = [[annotation(1, "yes")], [annotation(2, "no")], []]
    export = [
        {"id": 50 + number, **task, "annotations": replies[number]}
        for number, task in enumerate(json.loads(path.read_text(encoding="utf-8")))
    ]
    files = read_answer_files([path, save(export, "export.json")])
    assert rows(files) == [("007", "ann", "sea", 1), ("=1+1", "2", "sea", 0)]
    # Account 2 may be bob, so his question is left to whoever takes it from the queue.
    assert rows(files.pending) == [("x", "", "sea")]


def test_an_answer_from_another_account_is_credited_to_it(save, rows):
    reply = annotation({"email": "bob@example.org"}, "cat")
    path = save([item(1, reply, task="a", worker="ann@example.org")], "export.json")
    assert rows(read_answers(path)) == [("a", "bob@example.org", "cat")]


def test_label_studios_csv_export(save, rows):
    text = 'id,annotator,choice\n1,4,"{""choices"": [""sea"", ""sun""]}"\n1,5,sun\n'
    assert [row[3] for row in rows(read_answers(save(text)))] == [1, 1, 0, 1]


def test_names_stay_text_in_the_labelling_interface():
    classes = ['a "b"', "<c> & d"]
    view = ElementTree.fromstring(label_studio_config(classes, shown=["text"]))
    assert [choice.get("value") for choice in view.iter("Choice")] == classes
    assert [text.get("value") for text in view.iter("Text")] == ["$text", "$question"]
    with pytest.raises(InputError, match="rename it"):
        label_studio_config(shown=['a"/>'])


def mturk(**answers):
    return pd.DataFrame(
        {
            "HITId": ["H1", "H1", "H2"],
            "WorkerId": ["u", "v", "u"],
            "AssignmentStatus": ["Approved", "Submitted", "Rejected"],
            "Input.url": ["a", "a", "b"],
        }
        | {f"Answer.{name.replace('_', '.')}": cells for name, cells in answers.items()}
    )


def forms(*fields):
    return [json.dumps([form]) for form in fields]


TICKS = {
    "list": {"scene_labels": ['["sea","sun"]', "[]", '["sea"]']},
    "boxes": {"scene_sea": ["true", "false", "true"], "scene_sun": ["true", "false", "false"]},
    "on": {"sea_on": [True, False, True], "sun_on": [True, False, False], "remark": list("pqr")},
    "json list": {"taskAnswers": forms(*({"s": {"labels": s}} for s in (["sea", "sun"], [], [])))},
    "json boxes": {
        "taskAnswers": forms(*({"s": {"sea": b, "sun": b}} for b in (True, False, True)))
    },
}


@pytest.mark.parametrize("answers", TICKS.values(), ids=TICKS)
def test_mturk_ticks(save, rows, answers):
    files = read_answer_files(save(mturk(**answers).to_csv(index=False)))
    assert rows(files) == [("a", w, x, int(w == "u")) for w in "uv" for x in ("sea", "sun")]
    assert (files.report.rejected, rows(files.declined)) == (1, [("b", "u", "")])


@pytest.mark.parametrize(
    "answers",
    [
        {"animal_label": ["cat", "dog", "owl"], "remark": list("pqr")},
        {"animal_cat": [True, False, True], "animal_dog": [False, True, False]},
        {"taskAnswers": forms(*({"animal": {"label": name}} for name in ("cat", "dog", "owl")))},
    ],
)
def test_mturk_classes(save, rows, answers):
    table = mturk(**answers)
    for source in (table, save(table.to_csv(index=False))):
        assert rows(read_answers(source)) == [("a", "u", "cat"), ("a", "v", "dog")]
        assert read_answers(source, task_column="HITId").tasks[0] == "H1"


def test_mturk_fields_in_doubt_need_the_option(rows):
    table = mturk(animal=["cat", "dog", "owl"], colour=["red", "red", "tan"])
    with pytest.raises(InputError, match="label_column"):
        read_answers(table)
    assert list(read_answers(table, answer_column="colour").classes) == ["red"]
    with pytest.raises(InputError, match="'Refused' is not one of 'submitted'"):
        read_answers(table.replace("Rejected", "Refused"), label_column="colour")
    with pytest.raises(InputError, match=r"row 2.*not the JSON"):
        read_answers(mturk(taskAnswers=["[{}]", "[{", "[{}]"]))


def test_mturk_results_answer_the_batch_that_was_sent(save, rows):
    batch = save("task,worker,label,answer\na,,sea,\nb,,sea,\n")
    results = mturk(answer_label=["Yes", "No", "Yes"])
    results = results.assign(**{"Input.task": list("aab"), "Input.label": "sea"})
    files = read_answer_files([batch, results])
    assert rows(files) == [("a", "u", "sea", 1), ("a", "v", "sea", 0)]
    assert rows(files.pending) == [("b", "", "sea")]
