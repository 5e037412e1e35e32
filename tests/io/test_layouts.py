"""Each shape of table, and the message where the shape is in doubt."""

import numpy as np
import pandas as pd
import pytest

from macbook.answers import Answers
from macbook.errors import InputError
from macbook.io import read_answer_files, read_answers

CLASSES = [("a", "u", "cat"), ("a", "v", "dog"), ("b", "u", "cat"), ("c", "v", "cat")]
LABELS = [
    ("a", "u", "sea", 1),
    ("a", "u", "sun", 1),
    ("a", "v", "sea", 0),
    ("a", "v", "sun", 1),
    ("b", "u", "sea", 0),
    ("b", "u", "sun", 0),
]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("u,a,cat\nv,a,dog\nu,b,cat\nv,c,cat\n", {}),
        ("My crowd\nu;a;cat\nv;a;dog\nu;b;cat\nv;c;cat\n", {}),
        ("u,a,cat,cat,9\nv,a,dog,cat,3\nu,b,cat,dog,4\nv,c,cat,,2\n", {}),
        ("a,u,cat\na,v,dog\nb,u,cat\nc,v,cat\n", {"task_column": "1", "worker_column": "2"}),
        ("task,u,v\na,cat,dog\nb,cat,\nc,,cat\n", {}),
        (",u,v\na,cat,dog\nb,cat\nc,,cat\n", {}),
        ("Birds\n\nphoto,u,v\na,cat,dog\nb,cat,\nc,,cat\n", {}),
        (",photo,u,v\n0,a,cat,dog\n1,b,cat,\n2,c,,cat\n", {}),
        ("task,u,v\na,cat,dog\nb,cat,NA\nc,NA,cat\n", {"missing": "NA"}),
        ("task,text,u,v\na,p,cat,dog\nb,q,cat,\nc,r,,cat\n", {"ignore_columns": ["text"]}),
        ("task,u,v,Remarks\na,cat,dog,ok\nb,cat,\nc,,cat\nTotal,2,2\n", {}),
        ("task,worker,answer\na,u,cat\na,v,dog\nb,u,cat\nc,v,cat\n", {}),
        (
            "Bild,Wer,label\na,u,cat\na,v,dog\nb,u,cat\nc,v,cat\n",
            {"task_column": "bild", "worker_column": "Wer"},
        ),
        (
            "task,worker,label,final\na,u,x,cat\na,v,x,dog\nb,u,x,cat\nc,v,x,cat\n",
            {"label_column": "final"},
        ),
        ("id,item,rater,label,response\n1,a,u,cat,p\n2,a,v,dog,p\n3,b,u,cat,q\n4,c,v,cat,r\n", {}),
    ],
)
def test_layouts_of_one_class(save, rows, text, options):
    assert rows(read_answers(save(text), **options)) == CLASSES


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("task,worker,labels\na,u,sea#sun\na,v,sun\nb,u,\n", {}),
        ('task,worker,labels\na,u,"sun, sea"\na,v,sun\nb,u\n', {}),
        ("task,worker,labels\na,u,sun;sea;\na,v,sun;\nb,u,\n", {}),
        ("task,worker,label\na,u,\"['sea', 'sun']\"\na,v,['sun']\nb,u,[]\n", {}),
        ('task;worker;labels\na;u;["sea","sun"]\na;v;["sun"]\nb;u;[]\n', {}),
        ("task,worker,label\na,u,sea#sun\na,v,sun\nb,u,\n", {"layout": "sets"}),
        ("task,worker,labels\na,u,sea+sun\na,v,sun\nb,u,\n", {"separator": "+"}),
        ("task,worker,label\na,u,['sea' 'sun']\na,v,\"('sun',)\"\nb,u,set()\n", {}),
        ('task,worker,labels\na,u,"[sea, sun]"\na,v,[sun]\nb,u,[]\n', {}),
        ("task,worker,sea,sun\na,u,1,1\na,v,0,1\nb,u,0,0\n", {}),
        ("task,u,v\na,sea#sun,sun\nb,[],\n", {"separator": "#", "layout": "wide"}),
    ],
)
def test_layouts_of_several_labels(save, rows, text, options):
    assert rows(read_answers(save(text), **options)) == LABELS


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("Bild,Wer,Klasse\na,u,cat\na,v,dog\nb,u,cat\n", "task_column"),
        ("task,Wer,label\na,u,cat\n", "worker_column"),
        ("task,Wer,Klasse\na,u,cat\nb,v,dog\n", "worker_column"),
        ("task,worker,verdict\na,u,cat\n", "label_column"),
        ("item,instance,worker,label\na,b,u,cat\n", "task_column"),
        ("task,worker,label\na,u,sea#sun\na,v,sun\n", "layout='sets'"),
        ("task,worker,labels\na,u,sea#sun\na,v,sun|sea\n", "separator"),
        ("task,worker,label,labels\na,u,x,y\n", "ignore_columns"),
        ("task,text,u,v\na,p,cat,dog\nb,q,cat,\nc,r,,cat\n", "ignore_columns"),
        ("task,u,v,seen\na,cat,dog,ok\nb,cat,,ok\nc,,cat,ok\n", "ignore_columns"),
        ("img,who,what\n1,1,1\n1,2,0\n2,1,0\n2,2,0\n", "task_column"),
        ("photo,1,2,3\na,1,2,1\nb,2,2,3\n", "layout='wide'"),
        ("0,1,1\n1,0,1\n0,0,0\n", "layout='headerless'"),
        ("task,worker,labels\na,u,\n", "labels"),
    ],
)
def test_an_ambiguous_file_names_the_option(save, text, option):
    with pytest.raises(InputError, match=option):
        read_answers(save(text))


def test_options_are_checked(save):
    path = save("task,worker,label\na,u,cat\n")
    for options, message in [
        ({"task_column": "photo"}, "use for task_column='photo'"),
        ({"layout": "tall"}, "not one of"),
        ({"labels": ["cat"]}, "multi-label"),
        ({"labels": ["cat"], "classes": ["cat"]}, "not both"),
        ({"classes": ["cat", "cat"]}, "repeated"),
        ({"encoding": "klingon"}, "no text encoding"),
    ]:
        with pytest.raises(InputError, match=message):
            read_answers(path, **options)


def test_an_id_that_is_also_a_header_is_still_an_id(save):
    text = "word,u,v\nthe,det,det\ntask,noun,noun\nrun,verb,noun\n"
    assert list(read_answers(save(text)).tasks) == ["run", "task", "the"]


def test_a_wide_table_may_number_its_tasks_or_not_name_them(save):
    assert read_answers(save("photo,u,v\n0,1,0\n1,2,0\n2,1,1\n3,2,2\n")).n_workers == 2
    files = read_answer_files(save("u,v,w\n1,0,\n0,0,1\n,1,1\n"), layout="wide")
    assert (list(files.answers.tasks), len(files.answers)) == ([0, 1, 2], 7)
    assert "numbered from 0" in files.report.notes[0]


def test_a_class_may_hold_a_separator(save):
    path = save('task,worker,label\na,u,"yes, mostly"\na,v,"no, never"\nb,u,maybe\nb,v,"1,5"\n')
    assert read_answers(path).n_classes == 4


def test_a_label_that_nobody_ticked_means_no(save, rows):
    answers = read_answers(save("task,worker,labels\na,u,C#\n"), labels=["Go", "C#"])
    assert rows(answers) == [("a", "u", "C#", 1), ("a", "u", "Go", 0)]


def test_a_wide_table_keeps_silent_tasks_and_workers_and_stops_at_na(save):
    path = save("task,u,v,w,gold\na,x,x,,x\nb,NA,x,,\nc,,,,y\n")
    with pytest.raises(InputError, match=r"missing=\['NA'\].*classes="):
        read_answer_files(path)
    files = read_answer_files(path, classes=["NA", "x", "y"])
    assert (list(files.answers.tasks), list(files.answers.workers)) == (list("abc"), list("uvw"))
    assert list(files.answers.classes) == ["NA", "x", "y"]
    assert files.gold.to_dict() == {"a": "x", "c": "y"}


def test_gold_is_read_beside_each_long_layout(save):
    one = read_answer_files(save("task,worker,label,gold\na,u,cat,Cat\na,v,cat,\nb,u,cat,owl\n"))
    assert one.gold.to_dict() == {"a": "cat", "b": "owl"}
    assert list(one.answers.classes) == ["cat"]
    sets = read_answer_files(save("task,worker,labels,gold\na,u,sea,sea#sun\nb,u,sun,\n"))
    assert sets.gold.to_dict("index") == {"a": {"sea": 1, "sun": 1}}
    each = read_answer_files(save("task,worker,label,answer,gold\na,u,sea,1,no\na,u,sun,1,\n"))
    assert each.answers.encode_gold(each.gold).tolist() == [[0, -1]]
    with pytest.raises(InputError, match="row 3: the gold for task 'a' contradicts"):
        read_answers(save("task,worker,label,gold\na,u,x,x\na,v,x,y\n"))


def test_answers_pass_through_untouched():
    answers = Answers.empty(3, 2, classes=2)
    assert read_answers(answers) is answers


@pytest.mark.parametrize("dtype", [None, "category", object, "Int64"])
def test_a_frame_keeps_its_types_and_is_left_alone(rows, dtype):
    frame = pd.DataFrame({"task": [10, 2], "worker": [5, 5], "label": [1, 0]}, index=[3, 3])
    frame = frame if dtype is None else frame.astype(dtype)
    before = frame.copy()
    answers = read_answers(frame)
    assert rows(answers) == [(2, 5, 0), (10, 5, 1)]
    assert answers.tasks.dtype.kind == answers.classes.dtype.kind == "i"
    pd.testing.assert_frame_equal(frame, before)
    assert rows(read_answers(frame.set_index(["task", "worker"]))) == rows(answers)


def test_frames_of_lists_of_workers_and_without_headers(rows):
    lists = [["sea", "sun"], {"sun"}, []]
    frame = pd.DataFrame({"task": list("aab"), "worker": list("uvu"), "label": lists})
    assert rows(read_answers(frame)) == LABELS
    wide = pd.DataFrame({"u": [0, 1, np.nan], "v": [1, 1, 0]})
    expected = [(0, "u", 0), (0, "v", 1), (1, "u", 1), (1, "v", 1), (2, "v", 0)]
    assert rows(read_answers(wide)) == expected
    bare = pd.DataFrame([(worker, task, label) for task, worker, label in CLASSES])
    assert rows(read_answers(bare, layout="headerless")) == CLASSES


def test_arrays(rows, tmp_path):
    votes = np.array([[0, 2, np.nan], [np.nan, np.nan, np.nan]])
    np.save(tmp_path / "votes.npy", votes)
    for source in (votes, votes.tolist(), np.ma.masked_invalid(votes), tmp_path / "votes.npy"):
        answers = read_answers(source)
        assert rows(answers) == [(0, 0, 0), (0, 1, 2)]
        assert (answers.n_tasks, answers.n_workers) == (2, 3)
    assert rows(read_answers(np.array([["cat", "nan"]]))) == [(0, 0, "cat")]
    assert rows(read_answers(np.array([[3, -1]]), missing=-1)) == [(0, 0, 3)]
    ticks = np.array([[[1, np.nan], [-1, 1]]])
    expected = [(0, 0, "sea", 1), (0, 1, "sea", 0), (0, 1, "sun", 1)]
    assert rows(read_answers(ticks, labels=["sea", "sun"])) == expected


@pytest.mark.parametrize(
    "array", [np.ones(3), np.full((1, 1, 2), 2), [[1, 2], [3]], None, CLASSES, [[0, 1, -1]]]
)
def test_arrays_of_the_wrong_form(array):
    with pytest.raises(InputError, match="array"):
        read_answers(array)


def test_nothing_is_unpickled(tmp_path):
    np.save(tmp_path / "votes.npy", np.array([["a", None]], dtype=object))
    with pytest.raises(InputError, match="pickled"):
        read_answers(tmp_path / "votes.npy")
