"""Everything that a campaign's files say, under one set of names."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from macbook import io
from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.errors import InputError
from macbook.io.names import match_ids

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
        answers = _with_names(answers, "tasks", io.read_tasks(_listed(tasks, "task"), **text))
    roster = None if workers is None else _roster(workers, answers.workers, **text)
    if roster is not None:
        answers = _with_names(answers, "workers", roster.index)

    def read_gold(source: Any) -> Any:
        return None if source is None else io.read_gold(_as_table(source), answers, **text)

    known, truth = read_gold(gold), read_gold(score_against)
    if train_on_gold:
        known = _together(known, files.gold)
    else:
        truth = _together(truth, files.gold)
    if known is not None:
        answers = _with_gold_names(answers, known)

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
    notes = files.report.lines()
    return Records(answers, features, known, truth, roster, files.pending, files.declined, notes)


def _only(options: dict[str, Any], name: str) -> dict[str, Any]:
    return {name: options[name]} if name in options else {}


def _listed(source: Any, header: str) -> Any:
    """A path or table as it is; a list of names as a table of one column."""
    is_table = isinstance(source, str | os.PathLike | pd.DataFrame)
    return source if is_table else pd.DataFrame({header: list(source)})


def _as_table(gold: Any) -> Any:
    return pd.Series(gold) if isinstance(gold, Mapping) else gold


def _roster(workers: Any, seen: pd.Index, **text: Any) -> pd.DataFrame:
    roster = io.read_workers(_listed(workers, "worker"), **text)
    roster.index = match_ids(roster.index, seen)
    # Taken for a newcomer, a misspelt worker would get the questions that they have answered.
    unlisted = {str(name).casefold(): name for name in seen[~seen.isin(roster.index)]}
    for name in roster.index[~roster.index.isin(seen)]:
        if (other := unlisted.get(str(name).casefold())) is not None:
            raise InputError(
                f"The list of workers has {name!r} but the answers have {other!r}; "
                "spell them alike, or list both."
            )
    return roster


def _with_names(answers: Answers, kind: str, names: pd.Index) -> Answers:
    known = getattr(answers, kind)
    names = match_ids(names, known)
    new = names[~names.isin(known)]
    return answers.reindex(**{kind: known.append(new) if len(known) else new})


def _with_gold_names(answers: Answers, gold: Any) -> Answers:
    answers = _with_names(answers, "tasks", gold.index)
    if answers.multilabel:
        return _with_names(answers, "labels", gold.columns)
    return _with_names(answers, "classes", pd.Index(gold.dropna().unique()))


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
