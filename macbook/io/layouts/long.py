"""Tables with a row for each answer."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from macbook.errors import InputError, option
from macbook.io.layouts import values
from macbook.io.layouts.part import Kind, Part, State, part_of
from macbook.io.layouts.sets import SEPARATORS, holds_sets, read_sets
from macbook.io.layouts.signs import kappa
from macbook.io.reading import Reading
from macbook.io.tables.cells import (
    fold,
    looks_like_ids,
    looks_like_text,
    looks_like_times,
    map_distinct,
    object_array,
    show,
)
from macbook.io.tables.headers import PLAIN_TABLE, header_key
from macbook.io.tables.numbers import read_numbers
from macbook.io.tables.table import FILE_NAME, Table

STATUSES = {
    "rejected": State.REJECTED,
    **dict.fromkeys(["skipped", "cancelled", "canceled"], State.SKIPPED),
}
UNFINISHED = dict.fromkeys(["draft", "discarded"], State.SKIPPED)


@dataclass(frozen=True)
class Columns:
    """The positions of a long table's columns, or None for those it lacks."""

    task: int
    worker: int
    label: int | None = None
    labels: int | None = None
    answer: int | None = None
    gold: int | None = None
    status: int | None = None
    answers_so_far: int | None = None
    asked: int | None = None

    @property
    def value(self) -> int | None:
        """The column that holds what the worker said."""
        return next((c for c in (self.answer, self.labels, self.label) if c is not None), None)

    def roles(self) -> dict[str, int | None]:
        """The columns under the names by which a reading is reported."""
        label = None if self.answer is None else self.label
        roles = {"task": self.task, "worker": self.worker, "label": label, "answer": self.value}
        return roles | {"gold": self.gold, "status": self.status}


def read_long(
    table: Table,
    at: Columns,
    reading: Reading,
    stated: pd.Series | None = None,
    separators: str = SEPARATORS,
) -> Part:
    """One class, one set of labels, or one yes or no in each row.

    ``stated`` holds the state of any row for which the caller knows it.
    """
    value, is_batch = at.value, at.answer is not None
    assert value is not None
    was_filled = table[value].notna()
    table = values.blank_out(table, [c for c in (value, at.gold) if c is not None], reading)
    excused = was_filled & table[value].isna()
    values.refuse_nested(table, value)
    source = f"{table.name}, column {table.title(value)},"
    rows = _questions(table, at)
    ways = option("layout", "sets"), option("layout", "long")

    if at.label is not None and is_batch:
        kind, rows["label"], fix = Kind.YES_NO, table[at.label], ""
        if (
            not values.is_label_answers(table[value], reading)
            and not rows.duplicated(["task", "worker"]).any()
        ):
            fix = f", so if it is a class, pass {option('ignore_columns', table.headers[at.label])}"
        rows["value"] = values.read_label_answers(table, value, reading, fix)
        gold = None if at.gold is None else values.read_label_answers(table, at.gold, reading)
    elif (value == at.labels and (reading.layout != "long" or separators != SEPARATORS)) or (
        holds_sets(table[value], source, reading, ways)
    ):
        kind, both = Kind.SET, [table[column] for column in (value, at.gold) if column is not None]
        sets = read_sets(pd.concat(both), source, reading, separators)
        rows["value"] = sets.to_numpy()[: len(rows)]
        gold = None if at.gold is None else sets.iloc[len(rows) :]
    else:
        kind, rows["value"] = Kind.CLASS, table[value]
        gold = None if at.gold is None else table[at.gold]
    if reading.layout == "long" or (reading.layout == "sets" and kind is Kind.SET):
        reading.use("layout")

    blank = rows["value"].isna()
    # A remark or a total below the table fills one cell. So does a question left open to anyone.
    lone = blank & (rows["task"].isna() | rows["worker"].isna())
    if is_batch:
        lone &= rows["task"].isna() | (rows["label"].isna() if kind is Kind.YES_NO else False)
    if kind is Kind.SET and not is_batch:
        rows["value"], blank = values.none_if_blank(rows["value"]), lone | excused
    if_blank = np.where(excused, State.EXCUSED, State.PENDING if is_batch else State.SKIPPED)
    rows["state"] = _states(table, at, stated, np.where(blank, if_blank, State.ANSWERED))
    lone &= (rows["state"] != State.PENDING) | is_batch
    table.refuse(rows["task"].isna() & ~lone, at.task, "the task is blank")
    is_answer = rows["state"] == State.ANSWERED
    table.refuse(rows["worker"].isna() & is_answer, at.worker, "fill in who gave this answer")
    if kind is Kind.YES_NO and at.label is not None:
        table.refuse(rows["label"].isna() & ~lone, at.label, "the label is blank")
    if at.answers_so_far is not None:
        rows["answers_so_far"] = read_numbers(table, [at.answers_so_far], blank=np.nan)[:, 0]

    kept = rows[~lone] if lone.any() else rows
    if kind is Kind.SET and reading.layout == "sets" and _has_single_ticks(kept):
        is_first = ~kept.duplicated(["task", "worker", "state"]).to_numpy()
        kept = kept.assign(value=_as_one_set(kept).to_numpy())[is_first]
    if lone.any():
        reading.notes.append(
            f"{table.name}: rows with neither a question nor an answer were left out "
            f"({lone.sum()}, the first being row {lone.idxmax()})."
        )
    if gold is not None:
        truths = rows.assign(value=gold.to_numpy(), worker=None, state=State.GOLD)
        kept = pd.concat([kept, truths[truths["value"].notna() & truths["task"].notna()]])
    spare = table.others(*at.roles().values(), at.answers_so_far, at.asked)
    more = {"is_batch": is_batch, "rest_of_task": partial(_rest_of_task, table, at, spare)}
    return part_of(table, at.task, kind, kept, reading, spare, **more)


def read_grid(table: Table, at: Columns, reading: Reading) -> Part:
    """A row for each task and worker, with a column of yes or no for each label."""
    table = values.blank_out(table, table.others(at.task, at.worker), reading)
    columns = values.label_columns(table, reading, at.task, at.worker, at.status)
    if len(columns) < 2:
        likely = [c for c in table.others(at.task, at.worker) if not looks_like_text(table[c])]
        likely = [column for column in likely if table.headers[column] != ""]
        only = table.headers[likely[0]] if len(likely) == 1 else None
        error = table.lacks(
            "answers",
            f"name their column with {option('label_column', only)} or, if each label has a column "
            f"of yes or no, leave out the others with {option('ignore_columns')}; ratings need "
            f"{option('method', 'ordinal')}",
        )
        raise error if only else InputError(f"{error} {PLAIN_TABLE}")
    table.refuse(table[at.task].isna(), at.task, "the task is blank")
    table.refuse(table[at.worker].isna(), at.worker, "fill in who gave this answer")
    for column in columns if reading.layout == "sets" and reading.use("layout") else ():
        no = "-1" if "-1" in map(fold, table[column].dropna().unique()) else "0"
        table = table.with_column(column, table[column].astype(object).fillna(no))
    rows = _questions(table, at)
    rows["state"] = _states(table, at, None, np.full(len(rows), State.ANSWERED))
    melted = values.melt_yes_no(table, columns, rows, "label", reading)
    if values.is_only_ticks(table, columns, melted["value"]):
        raise InputError(
            f"Nobody ever says no in {table.name}, where a blank would mean not asked: pass "
            f"{option('layout', 'sets')} if a blank means no, or else write 0 for each no."
        )
    roles = {"task": at.task, "worker": at.worker, "labels": columns, "status": at.status}
    left = [c for c in table.others(at.task, at.worker, at.status, *columns) if table.headers[c]]
    table.describe(reading, "a column for each label", left, **roles)
    choices = [table.headers[column] for column in columns]
    names = {"tasks": rows["task"], "workers": rows["worker"].unique(), "choices": choices}
    return part_of(table, at.task, Kind.YES_NO, melted, reading, left, **names)


def likely_tasks(table: Table, worker: int, columns: list[int], *asked: int) -> list[int]:
    """The ``columns`` whose values recur, but hardly ever for one worker, as those of tasks do."""
    likely = [
        column
        for column in columns
        if 1 < table[column].nunique() <= table[column].count() / 1.5
        and table.cells.duplicated([column, worker, *asked]).mean() < 0.05
        and not looks_like_times(table[column])
    ]
    return sorted(likely, key=lambda c: not header_key(table.headers[c]).endswith("id"))


def check_row_ids(table: Table, at: Columns, reading: Reading) -> None:
    """Refuse to take ids that number the rows for tasks, if another column would serve."""
    unused = table.others(*at.roles().values(), at.answers_so_far)
    if at.value is None or not unused or not table[at.task].is_unique:
        return
    asked = [at.label] if at.label is not None and at.answer is not None else []
    is_named = table.is_task(at.task, reading)
    for column in likely_tasks(table, at.worker, unused, *asked):
        # A number such as a task's place in each worker's queue recurs in the same way.
        codes = [pd.factorize(table[c], use_na_sentinel=False)[0] for c in (column, at.value)]
        is_name = looks_like_ids(table[column].drop_duplicates())
        is_name |= header_key(table.headers[column]).endswith("id")
        agreement = kappa(*codes)
        if (
            not is_named
            or agreement > 3 / np.sqrt(len(table.cells))
            or (is_name and agreement > 0.1)
        ):
            header, own = table.headers[column], table.headers[at.task]
            keep = option("ignore_columns", header) if is_named else option("task_column", own)
            raise InputError(
                f"{table.name}: {show(own)} is different in every row, while {show(header)} "
                f"repeats, so it may only number the answers: pass {option('task_column', header)}"
                f", or {keep} if each task truly has one answer."
            )


def _rest_of_task(table: Table, at: Columns, spare: list[int]) -> Any:
    """The header of a column that tells a worker's repeats apart, and that other workers share."""
    question = [at.task] if at.label is None or at.answer is None else [at.task, at.label]
    repeats = table.cells.duplicated([*question, at.worker]).sum()
    for column in spare:
        is_apart = table.cells.duplicated([*question, column, at.worker]).sum() < repeats / 10
        is_shared = table.cells.duplicated([*question, column], keep=False).mean() > 0.5
        if is_apart and is_shared and table.headers[column] and not looks_like_times(table[column]):
            return table.headers[column]
    return None


def with_file_worker(
    table: Table, worker: int | None, person: str | None, reading: Reading
) -> tuple[Table, int | None]:
    """The table with a column that names its one worker, unless it names several itself."""
    if (
        person is None
        or "worker" in table.roles
        or (worker is not None and table[worker].nunique() > 1)
    ):
        return table, worker
    reading.use("worker_from_file")
    table = table.without([] if worker is None else [worker])
    return table.with_column(FILE_NAME, person, header=person), FILE_NAME


def _questions(table: Table, at: Columns) -> pd.DataFrame:
    roles = {"task": at.task, "worker": at.worker, "asked": at.asked}
    return pd.DataFrame({role: table[c] for role, c in roles.items() if c is not None})


def _has_single_ticks(rows: pd.DataFrame) -> bool:
    sizes = map_distinct(rows["value"], len)
    return not (sizes > 1).any() and rows.duplicated(["task", "worker"]).any()


def _as_one_set(rows: pd.DataFrame) -> pd.Series:
    """Where each ticked label has a row, all that each row's worker ticked for its task."""
    pair = rows.groupby(["task", "worker", "state"], dropna=False, sort=False).ngroup().to_numpy()
    ticked: dict[int, list[Any]] = defaultdict(list)
    for number, names in zip(pair, rows["value"], strict=True):
        ticked[number] += names or ()
    return pd.Series(object_array([tuple(ticked[number]) for number in pair]), rows.index)


def _states(table: Table, at: Columns, stated: pd.Series | None, usual: np.ndarray) -> np.ndarray:
    if stated is None and at.status is not None:
        # A table's own status may describe the task, but one inside an answer describes the answer.
        statuses = STATUSES | (UNFINISHED if "status" in table.roles else {})
        stated = map_distinct(table[at.status], lambda status: statuses.get(fold(status)))
    return usual if stated is None else np.where(stated.notna(), stated, usual).astype(int)
