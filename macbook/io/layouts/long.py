"""Tables with a row for each answer."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from macbook.errors import InputError, option
from macbook.io.layouts import values
from macbook.io.layouts.part import Kind, Part, State
from macbook.io.layouts.sets import SEPARATORS, holds_sets, read_sets
from macbook.io.reading import Reading
from macbook.io.tables.cells import fold, map_distinct, show
from macbook.io.tables.headers import header_key
from macbook.io.tables.numbers import read_numbers
from macbook.io.tables.table import FILE_NAME, Table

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
    status: int | None = None
    answers_so_far: int | None = None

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
    rows = _questions(table, at, reading)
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
    if lone.any():
        reading.notes.append(
            f"{table.name}: rows with neither a question nor an answer were left out "
            f"({lone.sum()}, the first being row {lone.idxmax()})."
        )
    if gold is not None:
        truths = rows.assign(value=gold.to_numpy(), worker=None, state=State.GOLD)
        kept = pd.concat([kept, truths[truths["value"].notna() & truths["task"].notna()]])
    return part_of(table, at.task, kind, kept, reading, is_batch=is_batch)


def read_grid(table: Table, at: Columns, reading: Reading) -> Part:
    """A row for each task and worker, with a column of yes or no for each label."""
    table = values.blank_out(table, table.others(at.task, at.worker), reading)
    columns = values.label_columns(table, reading, at.task, at.worker, at.status)
    if len(columns) < 2:
        raise table.lacks(
            "answers",
            f"name their column with {option('label_column')} or, if each label has a column of "
            f"yes or no, leave out the others with {option('ignore_columns')}; ratings need "
            f"{option('method', 'ordinal')}",
        )
    table.refuse(table[at.task].isna(), at.task, "the task is blank")
    table.refuse(table[at.worker].isna(), at.worker, "fill in who gave this answer")
    for column in columns if reading.layout == "sets" and reading.use("layout") else ():
        no = "-1" if "-1" in map(fold, table[column].dropna().unique()) else "0"
        table = table.with_column(column, table[column].astype(object).fillna(no))
    rows = _questions(table, at, reading)
    rows["state"] = _states(table, at, None, np.full(len(rows), State.ANSWERED))
    melted = values.melt_yes_no(table, columns, rows, "label", reading)
    if values.is_only_ticks(table, columns, melted["value"]):
        reading.warn(
            f"Nobody ever says no in {table.name}, as a blank was read as not asked; if it means "
            f"no, pass {option('layout', 'sets')}."
        )
    roles = {"task": at.task, "worker": at.worker, "labels": columns, "status": at.status}
    table.describe(reading, "a column for each label", [], **roles)
    choices = [table.headers[column] for column in columns]
    names = {"tasks": rows["task"], "workers": rows["worker"].unique(), "choices": choices}
    return part_of(table, at.task, Kind.YES_NO, melted, reading, **names)


def part_of(
    table: Table, task: int | None, kind: Kind, rows: pd.DataFrame, reading: Reading, **more: Any
) -> Part:
    """A table's ``rows`` as a part, which knows where its tasks stand."""
    place = f"{table.row_word} {{}}" + ("" if task is None else f", column {table.title(task)}")
    guessed = task is not None and not is_certain(table, task, reading)
    return Part(table.name, kind, rows, place, guessed=guessed, **more)


def is_certain(table: Table, task: int, reading: Reading) -> bool:
    """Whether a column is headed ``task``, or the user has named it as that."""
    header = str(table.headers[task])
    keys = {header_key(header), header_key(header.split(".")[-1])}
    return bool(keys & {"task", header_key(reading.task_column or "task")})


def check_row_ids(table: Table, at: Columns, reading: Reading) -> None:
    """Refuse to take ids that number the rows for tasks, if another column would serve."""
    if is_certain(table, at.task, reading) or not table[at.task].is_unique:
        return
    unused = table.others(*at.roles().values())
    asked = [at.label] if at.label is not None and at.answer is not None else []
    for column in sorted(unused, key=lambda c: not header_key(table.headers[c]).endswith("id")):
        pairs = table.cells[[column, at.worker, *asked]]
        if 1 < table[column].nunique() <= len(pairs) / 1.5 and pairs.duplicated().mean() < 0.05:
            ways = [option("task_column", table.headers[c]) for c in (column, at.task)]
            raise InputError(
                f"{table.name}: {show(table.headers[at.task])} is different in every row, so it "
                f"may number the answers; say which is the task, with {' or '.join(ways)}."
            )


def with_file_worker(
    table: Table, worker: int | None, person: str | None, reading: Reading
) -> tuple[Table, int | None]:
    """The table with a column that names its one worker, unless it names several itself."""
    if person is None or (worker is not None and table[worker].nunique() > 1):
        return table, worker
    reading.use("worker_from_file")
    table = table.without([] if worker is None else [worker])
    return table.with_column(FILE_NAME, person, header=person), FILE_NAME


def _questions(table: Table, at: Columns, reading: Reading) -> pd.DataFrame:
    ids = {"task": table.ids(at.task, reading), "worker": table.ids(at.worker, reading)}
    return pd.DataFrame(ids)


def _states(table: Table, at: Columns, stated: pd.Series | None, usual: np.ndarray) -> np.ndarray:
    if stated is None and at.status is not None:
        stated = map_distinct(table[at.status], lambda status: STATUSES.get(fold(status)))
    return usual if stated is None else np.where(stated.notna(), stated, usual).astype(int)
