"""Several files together: repeats, conflicts and questions still open."""

import pandas as pd
import pytest

from macbook.errors import InputError
from macbook.io import read_answer_files, read_answers


def test_repeats_count_once_and_conflicts_are_left_out(save, rows):
    path = save("task,worker,label\na,u,x\na,u,x\na,u,X\nb,u,x\nb,u,y\nb,u,y\nb,v,y\nc,v,\n")
    files = read_answer_files(path)
    assert rows(files) == [("a", "u", "x"), ("b", "v", "y")]
    assert (files.report.repeats, files.report.conflicts, files.report.skipped) == (3, 1, 1)
    assert rows(files.declined) == [("b", "u"), ("c", "v")]
    assert files.report.lines()[0] == "3 exact repeats counted once."
    with pytest.warns(UserWarning, match="1 question with conflicting answers"):
        read_answers(path)


def test_a_clean_file_has_nothing_to_report(save):
    assert read_answer_files(save("task,worker,label\na,u,x\n")).report.lines() == []


def test_a_question_is_pending_until_any_file_answers_it(save, rows):
    batch = save("task,worker,answer\na,u,\nb,u,\nc,v,dog\n", "batch.csv")
    later = save("task,u,v\na,cat,cat\n", "wide.csv")
    assert rows(read_answer_files(batch).pending) == [("a", "u"), ("b", "u")]
    files = read_answer_files([batch, later, batch])
    assert rows(files.pending) == [("b", "u")]
    assert list(files.answers.tasks) == ["a", "b", "c"]


def test_sets_and_batches_share_their_labels(save, rows):
    sets = save("task,worker,labels\na,u,Sea\na,v,Sea\n", "sets.csv")
    batch = save("task,worker,label,answer\na,u,sun,\nb,u,sea,yes\nb,u,sun,\n", "batch.csv")
    files = read_answer_files([sets, batch])
    assert list(files.answers.labels) == ["Sea", "sun"]
    assert ("a", "u", "sun", 0) in rows(files)
    assert rows(files.pending) == [("b", "u", "sun")]


def test_open_questions(save, rows):
    answers = save("task,worker,label\na,u,x\n")
    plain = save("task,worker,answer\na,,\nb,,\n", "plain.csv")
    assert rows(read_answer_files([answers, plain]).pending) == [("b", "")]
    counted = save("task,worker,answer,answers_so_far\na,,,1\na,,,1\n", "counted.csv")
    assert rows(read_answer_files([answers, counted, counted]).pending) == [("a", "", 1)] * 2


def test_options_describe_the_users_file_and_spare_the_batch(save, rows):
    own = save("photo,who,verdict\na,u,x\n")
    wide = save("photo,u,v\nc,x,\n", "wide.csv")
    batch = save("task,worker,answer\nb,u,y\n", "batch.csv")
    named = {"task_column": "photo", "worker_column": "who", "label_column": "verdict"}
    assert rows(read_answers([own, batch], **named)) == [("a", "u", "x"), ("b", "u", "y")]
    assert rows(read_answers([wide, batch], layout="wide")) == [("b", "u", "y"), ("c", "u", "x")]
    bare = save("u,d,x\n", "bare.csv")
    assert len(read_answers([bare, batch], layout="headerless")) == 2


@pytest.mark.parametrize("header", ["task,worker,label", "task,worker,label,answer"])
@pytest.mark.parametrize("kind", ["classes", "labels"])
def test_a_campaign_can_start_from_a_header_or_from_nothing(save, header, kind):
    for sources in ([], save(header)):
        files = read_answer_files(sources, **{kind: ["sun", "sea"]})
        assert list(getattr(files.answers, kind)) == ["sun", "sea"]
        assert (len(files.answers), len(files.pending), files.gold) == (0, 0, None)
    assert read_answers(save(header)).multilabel == header.endswith("answer")


def test_single_and_multi_label_files_do_not_mix(save):
    files = [save("task,worker,label\na,u,x\n"), save("task,worker,labels\na,u,x#y\n", "sets.csv")]
    with pytest.raises(InputError, match=r"sets\.csv is for multi-label work but .*answers\.csv"):
        read_answers(files)


def test_a_frames_numbers_meet_a_files_text(save, rows):
    frame = pd.DataFrame({"task": [7], "worker": [1], "label": [0]})
    batch = save("task,worker,answer\n7,2,0\n")
    for first in (frame, read_answers(frame)):
        assert rows(read_answers([first, batch])) == [("7", "1", "0"), ("7", "2", "0")]
