"""Tables with a row for each answer."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from macbook.io.cells import fold, map_distinct
from macbook.io.headers import REMARKS
from macbook.io.numbers import read_numbers
from macbook.io.options import ReadOptions
from macbook.io.part import Kind, Part, State
from macbook.io.table import Table
from macbook.io.values import (
    blank_out,
    holds_sets,
    is_yes_no,
    none_if_blank,
    read_sets,
    read_yes_no,
)

STATUSES = {
    "rejected": State.REJECTED,
    **dict.fromkeys(["skipped", "cancelled", "canceled"], State.SKIPPED),
}


@dataclass(frozen=True)
class Columns:
    """The positions of a long table's columns, or None for those it lacks."""

    task: int
    worker: int
    label: int | None = None
    labels: int | None = None
    answer: int | None = None
    gold: int | None = None


def read_long(table: Table, at: Columns, options: ReadOptions) -> Part:
    """One class, one set of labels, or one yes or no in each row."""
    value = next((c for c in (at.answer, at.labels, at.label) if c is not None), None)
    if value is None:
        return _read_grid(table, at, options)
    table = blank_out(table, [c for c in (value, at.gold) if c is not None], options.missing)
    source = f"{table.name}, column {table.title(value)},"
    is_batch = value == at.answer
    rows = pd.DataFrame({"task": table[at.task], "worker": table[at.worker]})

    if at.label is not None and is_batch:
        kind, rows["label"] = Kind.YES_NO, table[at.label]
        fix = f", so if it is a class, pass --ignore-column {table.title(at.label)}"
        rows["value"] = read_yes_no(table, value, fix)
        gold = None if at.gold is None else read_yes_no(table, at.gold)
    elif (value == at.labels and options.layout != "long") or holds_sets(
        table[value], source, options
    ):
        kind = Kind.SET
        both = [table[column] for column in (value, at.gold) if column is not None]
        sets = read_sets(pd.concat(both), source, options)
        rows["value"] = sets.iloc[: len(rows)]
        gold = None if at.gold is None else sets.iloc[len(rows) :]
    else:
        kind, rows["value"] = Kind.CLASS, table[value]
        gold = None if at.gold is None else table[at.gold]

    blank = rows["value"].isna()
    # A remark or a total below the table fills one cell. So does a question left open to anyone.
    lone = blank & (rows["task"].isna() | rows["worker"].isna())
    if is_batch:
        lone &= rows["task"].isna() | (rows["label"].isna() if kind is Kind.YES_NO else False)
    if kind is Kind.SET and not is_batch:
        rows["value"], blank = none_if_blank(rows["value"]), lone
    rows["state"] = _states(table, blank, State.PENDING if is_batch else State.SKIPPED)
    table.refuse(rows["task"].isna() & ~lone, at.task, "the task is blank")
    table.refuse(rows["worker"].isna() & ~blank, at.worker, "fill in who gave this answer")
    if kind is Kind.YES_NO and at.label is not None:
        table.refuse(rows["label"].isna() & ~lone, at.label, "the label is blank")
    if (so_far := table.find("answers_so_far")) is not None:
        rows["answers_so_far"] = read_numbers(table, [so_far], blank=np.nan)[:, 0]

    notes = table.notes
    if lone.any():
        notes += (
            f"{table.name}: rows with neither a question nor an answer were left out "
            f"({lone.sum()}, the first being row {lone.idxmax()}).",
        )
    if gold is not None:
        truths = rows.assign(value=gold, worker=None, state=State.GOLD)
        rows = pd.concat([rows[~lone], truths[gold.notna() & rows["task"].notna()]])
    elif lone.any():
        rows = rows[~lone]
    return Part(table.name, kind, rows, task_place(table, at.task), notes=notes)


def task_place(table: Table, column: int) -> str:
    """The template for where a row's task stands."""
    return f"row {{}}, column {table.title(column)}"


def _states(table: Table, blank: pd.Series, if_blank: State) -> np.ndarray:
    states = np.where(blank, if_blank, State.ANSWERED)
    if (column := table.find("status")) is not None:
        stated = map_distinct(table[column], lambda status: STATUSES.get(fold(status)))
        states = np.where(stated.notna(), stated, states).astype(int)
    return states


def label_columns(table: Table, *used: int | None) -> list[int]:
    """The columns other than ``used``, if they are named and all hold yes or no."""
    unused = table.others(*used, *table.matching(REMARKS))
    columns = [column for column in unused if table.headers[column] != ""]
    return columns if all(is_yes_no(table[column]) for column in columns) else []


def melt_labels(table: Table, columns: list[int], rows: pd.DataFrame) -> pd.DataFrame:
    """``rows`` once for each column of yes or no, where that column is filled."""
    melted = pd.concat(
        rows.assign(label=table.headers[column], value=read_yes_no(table, column))
        for column in columns
    )
    return melted[melted["value"].notna()]


def _read_grid(table: Table, at: Columns, options: ReadOptions) -> Part:
    """A row for each task and worker, with a column of yes or no for each label."""
    table = blank_out(table, table.others(at.task, at.worker), options.missing)
    columns = label_columns(table, at.task, at.worker, table.find("status"))
    if len(columns) < 2:
        raise table.lacks(
            "answers",
            "name their column with --label-column or, if each label has a column of yes or no, "
            "leave out the others with --ignore-column",
        )
    table.refuse(table[at.task].isna(), at.task, "the task is blank")
    table.refuse(table[at.worker].isna(), at.worker, "fill in who gave this answer")
    states = _states(table, table[at.task].isna(), State.SKIPPED)
    rows = pd.DataFrame({"task": table[at.task], "worker": table[at.worker], "state": states})
    return Part(
        table.name,
        Kind.YES_NO,
        melt_labels(table, columns, rows),
        task_place(table, at.task),
        tasks=rows["task"],
        workers=rows["worker"].unique(),
        choices=[table.headers[column] for column in columns],
        notes=table.notes,
    )
