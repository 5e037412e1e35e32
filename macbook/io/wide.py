"""Tables with a row for each task and a column for each worker."""

from __future__ import annotations

from collections import Counter

import numpy as np
import pandas as pd

from macbook.errors import InputError
from macbook.io.cells import fold, show
from macbook.io.headers import REMARKS
from macbook.io.long import task_place
from macbook.io.options import ReadOptions
from macbook.io.part import Kind, Part, State
from macbook.io.table import Table
from macbook.io.values import blank_out, holds_sets, read_sets

MISSING_WORDS = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", "?", "."})


def read_wide(table: Table, task: int | None, gold: int | None, options: ReadOptions) -> Part:
    """A wide table. Without ``layout="wide"``, its columns must look like workers."""
    table, notes = table.without(REMARKS), table.notes
    if task is None:
        task = _guess_task_column(table, gold)
    columns = [column for column in table.others(task, gold) if not _is_index(table, column)]
    table = blank_out(table, table.others(task), options.missing)
    if task is None:
        tasks = pd.Series(np.arange(len(table.cells)), index=table.cells.index)
        notes += (f"{table.name} names no tasks, so its rows were numbered from 0.",)
    else:
        tasks = table[task]
        has_answers = table.cells[columns].notna().any(axis=1)
        table.refuse(tasks.isna() & has_answers, task, "the task is blank")
    _check_workers(table, task, columns, options)

    cells = table.cells[columns].to_numpy(dtype=object)
    row, column = np.nonzero(pd.notna(cells))
    workers = pd.Series([table.headers[column] for column in columns], dtype=object)
    rows = answered_rows(tasks.to_numpy()[row], workers.to_numpy()[column], cells[row, column])
    rows.index = table.cells.index[row]
    if gold is not None:
        truths = pd.DataFrame({"task": tasks, "value": table[gold], "state": State.GOLD})
        rows = pd.concat([rows, truths.dropna()])

    kind = Kind.CLASS
    if holds_sets(rows["value"], table.name, options):
        kind, rows["value"] = Kind.SET, read_sets(rows["value"], table.name, options).to_numpy()
    for word in sorted(str(v) for v in rows["value"].unique() if fold(v) in MISSING_WORDS):
        notes += (
            f"{table.name}: {show(word)} was read as a class; "
            f"if it means not asked, pass --missing={word}.",
        )
    place = "row {}" if task is None else task_place(table, task)
    return Part(table.name, kind, rows, place, tasks.dropna(), workers.tolist(), notes=notes)


def _is_index(table: Table, column: int) -> bool:
    """Whether this is the unnamed first column that pandas and R write."""
    return column == 0 and table.headers[column] == ""


def _guess_task_column(table: Table, gold: int | None) -> int | None:
    """The first column if it holds ids and not answers, or else an unnamed index before it."""
    columns = table.others(gold)
    index = columns.pop(0) if columns and _is_index(table, columns[0]) else None
    if not columns:
        return index
    first = set(map(fold, table[columns[0]].dropna().unique()))
    answers = {fold(cell) for column in columns[1:] for cell in table[column].dropna().unique()}
    # Ids 0, 1, 2, ... may overlap the classes, but there are more of them.
    counts_rows = len(first) == len(table.cells) > max(len(answers), 2)
    is_ids = counts_rows or len(first - answers) > len(first) / 2
    is_ids &= table[columns[0]].notna().mean() > 0.5 and (index is None or len(first) > 2)
    has_ids_already = index is not None and not str(table[index].iloc[:1].sum()).isdigit()
    return columns[0] if is_ids and not has_ids_already else index


def _check_workers(
    table: Table, task: int | None, columns: list[int], options: ReadOptions
) -> None:
    unclear = InputError(
        f"The columns of {table.name} do not settle its layout: name them with --task-column, "
        "--worker-column and --label-column, or pass --layout wide (a column for each worker) or "
        "--layout headerless (worker, task, label)."
    )
    used = {column: set(map(fold, table[column].dropna().unique())) for column in columns}
    spread = Counter(value for values in used.values() for value in values)
    if options.layout != "wide":
        lacks_ids = task is None or table[task].duplicated().mean() > 0.3
        shares_classes = max(spread.values(), default=2) > 1
        if len(columns) < 2 or lacks_ids or not shares_classes:
            raise unclear
    for column in columns:
        header = table.headers[column]
        if header == "":
            table.refuse(table[column].notna(), column, "{} stands under no worker's name")
        if (
            table[column].count() > 2
            and is_foreign(used[column], spread)
            and not (options.classes or options.separator)
        ):
            raise InputError(
                f"{table.name}, column {table.title(column)}: its values are unlike the other "
                "workers' answers, so leave it out with --ignore-column, name it with "
                "--task-column, or list the classes with --classes."
            )
    names = Counter(table.headers[column] for column in columns)
    if names and max(names.values()) > 1:
        raise InputError(
            f"{table.name} has two columns for worker {show(names.most_common(1)[0][0])}: "
            "its first row must name each worker once."
        )


def is_foreign(values: set[str], spread: Counter[str]) -> bool:
    """Whether few of a column's ``values`` turn up in other columns, which ``spread`` counts."""
    shared = sum(spread[value] > 1 for value in values)
    return shared < len(values) / 4 and len(spread) > len(values)


def answered_rows(task: np.ndarray, worker: np.ndarray, value: np.ndarray) -> pd.DataFrame:
    """The rows of a part in which every question was answered."""
    rows = pd.DataFrame({"task": task, "worker": worker, "value": value}, dtype=object)
    return rows.assign(state=State.ANSWERED)
