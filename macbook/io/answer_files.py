"""The one way in for a crowd's answers."""

from __future__ import annotations

import os
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from macbook.answers import Answers
from macbook.arrays import Ints
from macbook.io.cells import show_all
from macbook.io.codes import encode, settle_kinds
from macbook.io.gold import collect_gold
from macbook.io.layouts import read_parts
from macbook.io.options import ReadOptions
from macbook.io.part import Part, State
from macbook.io.report import ReadReport

QUESTION = ["task", "worker", "label"]


@dataclass(frozen=True, eq=False)
class AnswerFiles:
    """Everything that a set of answer files says.

    Attributes
    ----------
    answers : Answers
        Its names include the tasks, workers and labels of rows that hold no answer.
    gold : Series, DataFrame or None
        True labels by task, from gold columns and Label Studio's ground truth. They never alter
        ``answers``, so they may name a class that no worker used.
    pending : DataFrame
        ``task``, ``worker`` and, in multi-label work, ``label`` of each question that still awaits
        its answer. The worker is missing where it was left open, and such a batch's
        ``answers_so_far`` column is passed on.
    declined : DataFrame
        The same columns for questions that were put to a worker but left no usable answer:
        skipped, rejected or answered in conflicting ways. A missing label stands for every label.
    report : ReadReport
    """

    answers: Answers
    gold: pd.Series | pd.DataFrame | None
    pending: pd.DataFrame
    declined: pd.DataFrame
    report: ReadReport
    _parts: tuple[Part, ...] = field(default=(), repr=False)

    def locate(self, task: Any) -> str | None:
        """The file, row and column that first mention a task."""
        return next(filter(None, (part.locate(task) for part in self._parts)), None)


def read_answers(source: Any, **options: Any) -> Answers:
    """A crowd's answers from files, DataFrames or an array. An ``Answers`` passes through.

    This is :func:`read_answer_files`, which describes the options, with only the answers kept. It
    warns if conflicting repeats were left out.

    Examples
    --------
    >>> wide = pd.DataFrame({"ann": ["cat", "dog"], "bob": ["cat", None]}, index=["a", "b"])
    >>> read_answers(wide)
    Answers(3 answers, 2 tasks, 2 workers, 2 classes)
    """
    if isinstance(source, Answers) and not options:
        return source
    files = read_answer_files(source, **options)
    if files.report.conflicts:
        warnings.warn(ReadReport(conflicts=files.report.conflicts).lines()[0], stacklevel=2)
    return files.answers


def read_answer_files(sources: Any, **options: Any) -> AnswerFiles:
    """Read answers in any layout, with their gold labels, open questions and a report.

    An exact repeat counts once. If a worker answered one question in different ways, all those
    answers are left out. Neither the order of the rows nor that of the files changes the result.

    Parameters
    ----------
    sources : path, DataFrame, array, Answers, or a list of these
        CSV, TSV, xlsx, Label Studio JSON, MTurk results or .npy. Layouts may differ. Names from
        files are text, and names from a DataFrame keep their type.
    layout : {"long", "sets", "wide", "headerless"}, optional
        Needed only where the headers do not settle it.
    task_column, worker_column, label_column, answer_column, gold_column : str, optional
        A header, or a number from 1 in a file without headers. A file that lacks the named column
        is read by the usual headers, so batches can be given beside your own files.
    ignore_columns : list of str, optional
    separator : str, optional
        What stands between the labels of a set.
    missing : str, optional
        A value, such as ``NA``, that means no answer.
    sheet : str, optional
        The sheet to read in a workbook that has several.
    encoding : str, optional
        The encoding of text files that are not UTF-8.
    classes, labels : list, optional
        All the classes of single-label work, or all the labels of multi-label work, in order.
    """
    settings = ReadOptions(**options)
    parts, multilabel = settle_kinds(read_parts(_as_list(sources), settings), settings)
    encoded = encode(parts, multilabel, settings)
    rows, names = encoded.rows, encoded.names
    state = rows["state"].to_numpy()

    answered = rows[state == State.ANSWERED]
    answers, conflicting, repeats = _drop_repeats(answered, names)
    unusable = rows[np.isin(state, [State.SKIPPED, State.REJECTED])]
    declined = pd.concat([unusable[~_covers(answered, unusable, names)], conflicting])
    pending = _still_pending(rows[state == State.PENDING], answered, declined, names)

    notes = [note for part in parts for note in part.notes] + encoded.notes
    if not multilabel and len(conflicting) > len(answers) / 4:
        notes.append(
            "If a task can have several labels, list each worker's labels in one cell of a "
            "column headed 'labels'."
        )
    report = ReadReport(
        repeats=repeats,
        conflicts=len(conflicting),
        skipped=int((state == State.SKIPPED).sum()),
        rejected=int((state == State.REJECTED).sum()),
        pending=len(pending),
        notes=(*dict.fromkeys(notes), *_unanswered_note(answers, pending)),
    )
    return AnswerFiles(
        answers=answers,
        gold=collect_gold(parts, answers),
        pending=_decode(pending, names),
        declined=_decode(declined.drop_duplicates(QUESTION)[QUESTION], names),
        report=report,
        _parts=tuple(parts),
    )


def _as_list(sources: Any) -> list[Any]:
    """A list of sources, as opposed to one source that is a nested list of answers."""
    whole = (str, os.PathLike, pd.DataFrame, Answers)
    is_list = isinstance(sources, list | tuple) and all(
        isinstance(source, whole) or (isinstance(source, np.ndarray) and source.ndim > 1)
        for source in sources
    )
    return list(sources) if is_list else [sources]


def _question_keys(rows: pd.DataFrame, names: Answers) -> Ints:
    """One number for each (task, worker, label), with room for the code -1."""
    task, worker, label = (rows[column].to_numpy(dtype=np.int64) for column in QUESTION)
    return (task * (names.n_workers + 1) + worker + 1) * (names.n_labels + 1) + label + 1


def _covers(these: pd.DataFrame, rows: pd.DataFrame, names: Answers) -> np.ndarray:
    """Which of ``rows`` are also among ``these``."""
    if rows.empty:
        return np.zeros(0, dtype=bool)
    keys = _question_keys(these, names)
    whole_task = _question_keys(rows.assign(label=-1), names)
    return np.isin(_question_keys(rows, names), keys) | np.isin(whole_task, keys)


def _drop_repeats(answered: pd.DataFrame, names: Answers) -> tuple[Answers, pd.DataFrame, int]:
    """The answers in a fixed order, the questions with conflicts, and the count of repeats."""
    questions = _question_keys(answered, names)
    _, first = np.unique(questions * names.n_classes + answered["value"], return_index=True)
    _, starts, counts = np.unique(questions[first], return_index=True, return_counts=True)
    kept = answered.iloc[first[starts[counts == 1]]]
    answers = names.with_rows(**{column: kept[column] for column in (*QUESTION, "value")})
    return answers, answered.iloc[first[starts[counts > 1]]], len(answered) - len(first)


def _still_pending(
    asked: pd.DataFrame, answered: pd.DataFrame, declined: pd.DataFrame, names: Answers
) -> pd.DataFrame:
    if asked.empty:
        return asked[QUESTION]
    is_open = asked["worker"] < 0
    # Anyone's answer settles an open question. If its batch recorded how many answers there were
    # before, the caller can tell old ones from new.
    settled = _covers(pd.concat([answered, declined]), asked, names) | (
        _covers(answered.assign(worker=-1), asked, names) & asked["answers_so_far"].isna()
    )
    asked = asked.assign(answers_so_far=asked["answers_so_far"].where(is_open))
    columns = [*QUESTION, "answers_so_far"]
    # One batch may put an open question twice, but a second copy of the batch adds nothing.
    copy = asked.groupby([*columns, "part"], dropna=False).cumcount().where(is_open, 0)
    asked = asked.assign(copy=copy)[~settled].drop_duplicates([*columns, "copy"])
    return asked[columns if asked["answers_so_far"].notna().any() else QUESTION]


def _decode(rows: pd.DataFrame, names: Answers) -> pd.DataFrame:
    rows = rows.sort_values(list(rows.columns), ignore_index=True)
    for column, index in zip(QUESTION, (names.tasks, names.workers, names.labels), strict=True):
        if index is None:
            del rows[column]
        else:
            spelled = np.append(index.to_numpy(dtype=object), np.nan)[rows[column]]
            rows[column] = pd.Series(spelled, dtype=object)
    return rows


def _unanswered_note(answers: Answers, pending: pd.DataFrame) -> list[str]:
    heard = np.zeros(answers.n_tasks, dtype=bool)
    heard[answers.task] = heard[pending["task"]] = True
    return [] if heard.all() else [f"No answers yet for {show_all(answers.tasks[~heard], 3)}."]
