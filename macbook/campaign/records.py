"""Everything that a campaign's files say, under one set of names."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from macbook import io
from macbook.answers import Answers
from macbook.arrays import Floats, Ints
from macbook.errors import InputError
from macbook.io.names import match_ids
from macbook.io.options import as_names

MAX_QUESTIONS = 50_000_000


@dataclass(frozen=True, eq=False)
class Records:
    """A campaign's inputs.

    Attributes
    ----------
    answers
        Names every task, worker, label and class that any input mentions.
    features : array (n_tasks, n_features), or None
    gold
        True labels to learn from, or None.
    truth
        True labels that only score the result, or None.
    roster
        ``capacity`` and ``cost`` of the available workers, or None if all are available.
    pending, declined
        Questions that await an answer, and questions that a worker must not get again.
    notes
        Sentences about what reading left out.
    """

    answers: Answers
    features: Floats | None
    gold: Any
    truth: Any
    roster: pd.DataFrame | None
    pending: pd.DataFrame
    declined: pd.DataFrame
    notes: list[str]


def read_records(
    sources: Any,
    *,
    features: Any,
    gold: Any,
    train_on_gold: bool,
    score_against: Any,
    workers: Any,
    tasks: Any,
    id_column: str | None = None,
    decimal: str | None = None,
    **reading: Any,
) -> Records:
    """Read and join the inputs, which :class:`Campaign` describes."""
    files = io.read_answer_files(sources, **reading)
    answers, text = files.answers, _only(reading, "encoding")
    if answers.n_classes == 0 or answers.n_labels == 0:
        raise InputError("There are no answers yet; to start, give --classes or --labels.")
    if train_on_gold and files.gold is None:
        raise InputError("The answers have no gold column to train on; see --gold-column.")

    if tasks is not None:
        listed = io.read_tasks(_as_table(tasks, "task"), **text)
        answers = _with_names(answers, "tasks", _as_listed(listed, answers.tasks, "tasks"))
    roster = None
    if workers is not None:
        roster = io.read_workers(_as_table(workers, "worker"), **text)
        roster.index = _as_listed(roster.index, answers.workers, "workers")
        answers = _with_names(answers, "workers", roster.index)

    def read_gold(source: Any) -> Any:
        if source is None:
            return None
        options = _only(reading, "encoding", "task_column", "gold_column", "separator", "missing")
        return io.read_gold(_gold_table(source, answers), answers, **options)

    known, truth = read_gold(gold), read_gold(score_against)
    if train_on_gold:
        known = _together(known, files.gold)
    else:
        truth = _together(truth, files.gold)
    if known is not None:
        answers = _with_gold_names(
            answers,
            known,
            complete=any(len(as_names(reading.get(k))) for k in ("classes", "labels")),
        )

    if features is not None:
        options = {"id_column": id_column, "decimal": decimal, **text}
        options |= _only(reading, "ignore_columns")
        answers, features = io.join_features(replace(files, answers=answers), features, **options)
    if answers.n_tasks == 0:
        raise InputError("No task is known yet; list them with --tasks, or give --features.")
    if answers.n_tasks * answers.n_labels > MAX_QUESTIONS:
        raise InputError(
            f"{answers.n_tasks:,} tasks with {answers.n_labels:,} labels make more than "
            f"{MAX_QUESTIONS:,} questions; split the tasks."
        )
    pending = _still_pending(files.pending, answers)
    # The summary has its own line on unanswered tasks, which counts those of the features too.
    notes = [note for note in files.report.notes if not note.startswith("No answers yet")]
    lines = replace(files.report, pending=len(pending), notes=tuple(notes)).lines()
    return Records(answers, features, known, truth, roster, pending, files.declined, lines)


def question_codes(rows: pd.DataFrame, answers: Answers) -> tuple[Ints, Ints]:
    """The task and label codes of ``rows``. In multi-label work a row with no label gets -1."""
    task = answers.tasks.get_indexer(rows["task"])
    if answers.labels is None:
        return task, np.zeros_like(task)
    return task, answers.labels.get_indexer(rows["label"])


def _still_pending(rows: pd.DataFrame, answers: Answers) -> pd.DataFrame:
    """Drop the questions with no named worker that have gained an answer since they went out."""
    if "answers_so_far" not in rows:
        return rows
    now = answers.counts().sum(axis=2)[question_codes(rows, answers)]
    return rows[~(now > rows["answers_so_far"].to_numpy(dtype=float))]


def _only(options: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}


def _as_table(source: Any, header: str) -> Any:
    """A path or table as it is; a list of names as a table of one column."""
    if isinstance(source, str | os.PathLike | pd.DataFrame):
        return source
    if not (names := list(source)):
        raise InputError(f"The list of {header}s is empty.")
    return pd.DataFrame({header: names})


def _gold_table(gold: Any, answers: Answers) -> Any:
    """A mapping by task, or an array whose row i is task i, in a form that the reader takes."""
    if isinstance(gold, str | os.PathLike | pd.DataFrame | pd.Series):
        return gold
    if isinstance(gold, Mapping) or np.ndim(gold) == 1:
        return pd.Series(gold)
    if np.ndim(gold) != 2 or not answers.multilabel or np.shape(gold)[1] != answers.n_labels:
        raise InputError(f"Gold labels of shape {np.shape(gold)} do not suit {answers}.")
    return pd.DataFrame(gold, columns=answers.labels).rename_axis("task")


def _as_listed(names: pd.Index, seen: pd.Index, kind: str) -> pd.Index:
    """A list's names in the type of those ``seen`` in the answers, unless one seems misspelt.

    ``7`` for ``007``, or ``Ann`` for ``ann``, would pass for a new name and be asked afresh.
    """

    def loosely(name: Any) -> str:
        return str(name).casefold().lstrip("0")

    names = match_ids(names, seen)
    unlisted = {loosely(name): name for name in seen[~seen.isin(names)].tolist()}
    for name in names[~names.isin(seen)].tolist():
        if loosely(name) in unlisted:
            raise InputError(
                f"The list of {kind} has {name!r} but the answers have "
                f"{unlisted[loosely(name)]!r}; spell them alike, or list both."
            )
    return names


def _with_names(answers: Answers, kind: str, names: pd.Index) -> Answers:
    known = getattr(answers, kind)
    names = match_ids(names, known)
    new = names[~names.isin(known)]
    return answers.reindex(**{kind: known.append(new) if len(known) else new})


def _with_gold_names(answers: Answers, gold: Any, complete: bool) -> Answers:
    """Gold may bring new tasks and, unless the user's list was ``complete``, classes or labels."""
    kind = "labels" if answers.multilabel else "classes"
    names = gold.columns if answers.multilabel else pd.Index(gold.dropna().unique())
    strangers = names[~names.isin(getattr(answers, kind))].tolist()
    if complete and strangers:
        raise InputError(f"The gold labels mention {strangers[0]!r}, which --{kind} does not list.")
    return _with_names(_with_names(answers, "tasks", gold.index), kind, names)


def _together(first: Any, second: Any) -> Any:
    """Two sources of true labels as one. Either may be None."""
    if first is None or second is None:
        return second if first is None else first
    first, second = first.align(second)
    differ = pd.DataFrame(first.notna() & second.notna() & (first != second)).any(axis=1)
    if differ.any():
        raise InputError(
            f"The gold file and the gold column disagree about task {differ.idxmax()!r}."
        )
    return first.where(first.notna(), second)
