"""What one file says, in the form that every layout is reduced to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import Any

import pandas as pd

from macbook.io.reading import Reading
from macbook.io.tables.table import Table


class Kind(Enum):
    """What the ``value`` column of a part holds."""

    CLASS = auto()  # one class
    YES_NO = auto()  # 1 or 0 for the row's label
    SET = auto()  # a tuple of the labels that apply, with the others meaning no
    TICKS = auto()  # a tuple of ticked boxes, which may turn out to be a class or a set


class State(IntEnum):
    """What became of a question."""

    ANSWERED = auto()
    PENDING = auto()
    SKIPPED = auto()
    REJECTED = auto()
    EXCUSED = auto()  # skipped, in a word that the user has said means no answer
    HANDED_ON = auto()  # put to this worker, but answered by another
    GOLD = auto()  # not an answer, but the truth


@dataclass(frozen=True)
class Part:
    """The rows of one source, with names still as typed.

    ``rows`` is indexed by row number in the source. Its columns are ``task``, ``worker``,
    ``value`` and ``state``, with ``label`` if the kind is ``YES_NO``, ``answers_so_far`` if a
    batch has it, and ``asked`` if a batch named a worker and a tool has recorded an account.
    ``tasks``, ``workers`` and ``choices`` (classes or labels) may name more than the rows mention.
    ``place`` is a template for where a row's task stands.

    Attributes
    ----------
    spare
        The columns that were left out, by task. One of them may show that the tasks were misread.
    task_header, guessed
        The header of the tasks' column, and whether nobody named it as that.
    task_parts
        By task, the columns that together name it, if several do.
    contents
        What each task showed, where its id is a tool's own.
    rest_of_task
        Looks for a spare column that would tell a worker's repeated answers apart.
    may_skip
        Whether a task with no tick may never have been seen.
    has_accounts
        Whether the workers are a tool's accounts.
    workbook
        The file, if this is one of its sheets and each is a worker's.
    """

    name: str
    kind: Kind
    rows: pd.DataFrame
    place: str = "row {}"
    tasks: pd.Series = field(default_factory=lambda: pd.Series(dtype=object))
    workers: Sequence[Any] = ()
    choices: Sequence[Any] = ()
    spare: pd.DataFrame = field(default_factory=pd.DataFrame)
    task_header: tuple[Any, ...] = ()
    task_parts: pd.DataFrame | None = None
    contents: pd.Series | None = None
    rest_of_task: Callable[[], Any] | None = None
    guessed: bool = False
    is_batch: bool = False
    may_skip: bool = False
    has_accounts: bool = False
    workbook: str | None = None

    def in_state(self, *states: State) -> pd.DataFrame:
        """The rows in any of ``states``."""
        return self.rows[self.rows["state"].isin(states)]

    def where(self, row: int) -> str:
        """The file and row, for a message."""
        return f"{self.name}, {self.place.split(',')[0].replace('{}', str(row))}"

    def locate(self, task: Any) -> str | None:
        """The file, row and column that first mention a task, if this part does."""
        for tasks in (self.tasks, self.rows["task"]):
            found = tasks.astype(str) == str(task)
            if found.any():
                return f"{self.name}, {self.place.replace('{}', str(found.idxmax()), 1)}"
        return None


def part_of(
    table: Table,
    task: int | None,
    kind: Kind,
    rows: pd.DataFrame,
    reading: Reading,
    spare: Sequence[int] = (),
    **more: Any,
) -> Part:
    """A table's ``rows`` as a part, which knows where its tasks stand."""
    if task is None:
        return Part(table.name, kind, rows, f"{table.row_word} {{}}", **more)

    def by_task(columns: Sequence[int]) -> pd.DataFrame:
        named = {table.headers[c]: c for c in columns if table.headers[c] != ""}
        return table.cells[list(named.values())].set_axis(list(named), axis=1).set_axis(table[task])

    return Part(
        table.name,
        kind,
        rows,
        f"{table.row_word} {{}}, column {table.title(task)}",
        spare=by_task(spare),
        task_header=tuple(table.headers[column] for column in table.task_parts or [task]),
        task_parts=by_task(table.task_parts) if table.task_parts else None,
        guessed=not table.is_task(task, reading),
        **more,
    )
