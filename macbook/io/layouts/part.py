"""What one file says, in the form that every layout is reduced to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import Any

import pandas as pd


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
    ``value`` and ``state``, with ``label`` if the kind is ``YES_NO``, and ``answers_so_far`` if a
    batch has it. ``tasks``, ``workers`` and ``choices`` (classes or labels) may name more than the
    rows mention. ``place`` is a template for where a row's task stands.

    ``guessed`` says that nobody named the column of tasks. ``contents`` holds what each task
    showed, where its id is a tool's own. ``may_skip`` says that a task with no tick may be unseen.
    """

    name: str
    kind: Kind
    rows: pd.DataFrame
    place: str = "row {}"
    tasks: pd.Series = field(default_factory=lambda: pd.Series(dtype=object))
    workers: Sequence[Any] = ()
    choices: Sequence[Any] = ()
    guessed: bool = False
    is_batch: bool = False
    may_skip: bool = False
    contents: pd.Series | None = None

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
