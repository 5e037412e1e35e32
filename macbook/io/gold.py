"""True labels, from a gold column or a file of their own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from macbook.answers import Answers
from macbook.errors import InputError
from macbook.io.cells import fold, map_distinct, object_array, show
from macbook.io.files import PathLike
from macbook.io.limits import MAX_CLASSES, check_limit
from macbook.io.long import label_columns, melt_labels
from macbook.io.names import join, match_choices, match_ids, plain_names
from macbook.io.options import ReadOptions
from macbook.io.part import Kind, Part, State
from macbook.io.table import Table, read_table
from macbook.io.values import blank_out, none_if_blank, read_sets, read_yes_no


def read_gold(
    source: PathLike | pd.DataFrame | pd.Series, answers: Answers, **options: Any
) -> pd.Series | pd.DataFrame:
    """True labels for some tasks, spelled as ``answers`` spells them.

    Parameters
    ----------
    source : path, DataFrame or Series
        For single-label work, ``task, label``. For multi-label work, ``task, label, answer``, or
        ``task, labels``, or a column of yes or no for each label. ``gold`` or ``truth`` may head
        the last column. A blank means unknown, except that a blank set means no label applies.
    answers : Answers
    **options
        As for :func:`read_answer_files`.

    Returns
    -------
    Series or DataFrame
        By task: a class each, or a column of 1, 0 and NaN for each label.
    """
    settings = ReadOptions(**options)
    if isinstance(source, pd.Series):
        source = source.rename("gold").rename_axis("task").reset_index()
    table = read_table(
        source, named=settings.columns.values(), sheet=settings.sheet, encoding=settings.encoding
    ).without(settings.ignore_columns)
    task = table.find_ids(settings.task_column, "--task-column")
    table = blank_out(table, table.others(task), settings.missing)
    read = _read_labels if answers.multilabel else _read_classes
    kind, rows = read(table, task, settings)
    rows = rows[rows["value"].notna()].assign(state=State.GOLD)
    table.refuse(rows["task"].isna(), task, "the task is blank")
    gold = collect_gold([Part(table.name, kind, rows)], answers)
    if gold is None:
        raise InputError(f"{table.name} holds no gold labels.")
    return gold


def _first(table: Table, roles: Sequence[str], options: ReadOptions) -> int | None:
    found = (table.find(role, options.columns.get(role)) for role in roles)
    return next((column for column in found if column is not None), None)


def _read_classes(table: Table, task: int, options: ReadOptions) -> tuple[Kind, pd.DataFrame]:
    column = _first(table, ["gold", "answer", "label"], options)
    rest = [other for other in table.others(task) if table.headers[other] != ""]
    if column is None and len(rest) != 1:
        raise table.lacks("true class", "name it with --gold-column")
    values = table[rest[0] if column is None else column]
    return Kind.CLASS, pd.DataFrame({"task": table[task], "value": values})


def _read_labels(table: Table, task: int, options: ReadOptions) -> tuple[Kind, pd.DataFrame]:
    rows = pd.DataFrame({"task": table[task]})
    label, truth = _first(table, ["label"], options), _first(table, ["gold", "answer"], options)
    if label is not None and truth is not None:
        values = read_yes_no(table, truth)
        table.refuse(table[label].isna() & values.notna(), label, "the label is blank")
        return Kind.YES_NO, rows.assign(label=table[label], value=values)
    if len(columns := label_columns(table, task)) > 1:
        return Kind.YES_NO, melt_labels(table, columns, rows)
    if (column := _first(table, ["gold", "labels", "label"], options)) is not None:
        sets = none_if_blank(read_sets(table[column], table.name, options))
        return Kind.SET, rows.assign(value=sets)
    if columns:
        return Kind.YES_NO, melt_labels(table, columns, rows)
    raise table.lacks(
        "true labels",
        "give task, label, answer, or task, labels, or only a column of yes or no for each label",
    )


def collect_gold(parts: list[Part], answers: Answers) -> pd.Series | pd.DataFrame | None:
    """The gold rows of all parts as one table by task, or None if there are none."""
    parts = [replace(part, rows=part.in_state(State.GOLD)) for part in parts]
    parts = [part for part in parts if len(part.rows)]
    if not parts:
        return None
    if answers.labels is None:
        rows = _stack(parts, answers)
        rows["value"] = _respell(rows["value"], answers.classes, "classes")
        truths = _agreed(rows, ["task"], parts).set_index("task")["value"]
        return truths.infer_objects().rename("gold").sort_index()

    ticks = [[t for ticks in p.rows["value"] for t in ticks] for p in parts if p.kind is Kind.SET]
    asked = [part.rows["label"] for part in parts if part.kind is not Kind.SET]
    mentions = pd.Series(join([answers.labels, *ticks, *asked]), dtype=object).drop_duplicates()
    spelled = dict(zip(mentions, _respell(mentions, answers.labels, "labels"), strict=True))
    labels = list(dict.fromkeys(spelled.values()))
    rows = _stack([_as_yes_no(part, spelled, labels) for part in parts], answers)
    table = _agreed(rows, ["task", "label"], parts).pivot(index="task", columns="label")["value"]
    return table.reindex(columns=labels).astype(float).rename_axis(columns=None)


def _stack(parts: list[Part], answers: Answers) -> pd.DataFrame:
    rows = pd.concat([part.rows for part in parts], keys=range(len(parts)))
    return rows.assign(task=match_ids(rows["task"], answers.tasks))


def _as_yes_no(part: Part, spelled: dict[Any, Any], labels: list[Any]) -> Part:
    if part.kind is not Kind.SET:
        return replace(part, rows=part.rows.assign(label=part.rows["label"].map(spelled)))
    rows = part.rows.drop_duplicates(["task", "value"])
    sets = map_distinct(rows["value"], lambda ticks: {spelled[tick] for tick in ticks})
    spread = [rows.assign(label=label, value=[int(label in s) for s in sets]) for label in labels]
    return replace(part, rows=pd.concat(spread))


def _respell(values: pd.Series, names: pd.Index, kind: str) -> np.ndarray:
    """Each value as ``names`` spells it. A new name keeps one of its own spellings."""
    codes, distinct = pd.factorize(values)
    spellings = plain_names(distinct)
    positions = match_choices(spellings, names)
    new = {fold(spelling): spelling for spelling in sorted(spellings)}
    check_limit(len(new), MAX_CLASSES, "The gold labels", kind)
    known = names.tolist()
    spelled = [
        known[position] if position >= 0 else new[fold(spelling)]
        for spelling, position in zip(spellings, positions, strict=True)
    ]
    return object_array(spelled)[codes]


def _agreed(rows: pd.DataFrame, question: list[str], parts: list[Part]) -> pd.DataFrame:
    rows = rows.drop_duplicates([*question, "value"])[[*question, "value"]]
    clashes = rows[rows.duplicated(question)]
    if len(clashes):
        part, row = clashes.index[0]
        raise InputError(
            f"{parts[part].where(row)}: the gold for task {show(clashes['task'].iloc[0])} "
            "contradicts another row."
        )
    return rows
