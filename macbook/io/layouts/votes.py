"""A task's votes in one row: as a count for each class, or as a list in one cell.

Votes that name nobody are all given to one worker, ``UNNAMED``. That says that the voters cannot
be told apart, so a model gives them one confusion matrix.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from macbook.answers import UNNAMED
from macbook.errors import InputError, option
from macbook.io.layouts.part import Kind, Part, State, part_of
from macbook.io.layouts.sets import SEPARATORS, has_repeats, is_nested, separators_in, split
from macbook.io.limits import MAX_ANSWERS, check_limit
from macbook.io.reading import Reading
from macbook.io.tables.cells import looks_numeric, map_distinct, object_array
from macbook.io.tables.headers import ANSWER_WORDS, header_key, headers_of
from macbook.io.tables.table import Table

TALLIES = ("n", "count", "freq", "frequency")
_SAMPLE = 200


def counted_votes(table: Table, task: int | None, cells: pd.DataFrame, reading: Reading) -> Part:
    """The votes in ``cells``: for the task ``id``, ``value`` people chose the class ``name``."""
    counts = whole_numbers(cells["value"])
    if (is_odd := np.isnan(counts)).any():
        row, (_, name, value) = next(cells[is_odd].iterrows())
        raise InputError(
            f"{table.name}, {table.row_word} {row}: {value!r} is no count of votes for {name!r}, "
            f"so mend it, or leave its column out with {option('ignore_columns', name)}."
        )
    check_limit(int(counts.sum()), MAX_ANSWERS, table.name, "answers")
    votes = cells.iloc[np.repeat(np.arange(len(cells)), counts.astype(np.intp))]
    rows = votes[["id", "name"]].set_axis(["task", "value"], axis=1)
    rows = rows.assign(worker=UNNAMED, state=State.ANSWERED)
    names = {"tasks": cells["id"], "choices": cells["name"].unique()}
    return part_of(table, task, Kind.CLASS, rows, reading, **names)


def whole_numbers(cells: pd.Series) -> np.ndarray:
    """Each cell as a whole number from 0, or NaN if it is none."""

    def number(cell: Any) -> float:
        value = float(str(cell).replace(",", ".")) if looks_numeric(cell) else np.nan
        return value if 0 <= value < np.inf and value % 1 == 0 else np.nan

    return map_distinct(cells, number).to_numpy(dtype=float, na_value=np.nan)


def without_tally(table: Table, workers: list[int], tally: int, reading: Reading) -> Table:
    """Each pattern of answers as often as ``tally`` says. The first gives ``1-1``, ``1-2``, ..."""
    counts = whole_numbers(table[tally])
    check_limit(int(counts.sum()) * len(workers), MAX_ANSWERS, table.name, "answers")
    cells = table.cells.iloc[np.repeat(np.arange(len(counts)), counts.astype(np.intp))]
    names = object_array(
        [f"{at}-{copy + 1}" for at, count in enumerate(counts, 1) for copy in range(int(count))]
    )
    reading.notes.append(
        f"{table.name}: column {table.title(tally)} counts the tasks with each pattern of answers."
    )
    return replace(table, cells=cells).without([tally]).with_role("task", names, "pattern and copy")


def with_listed_votes(table: Table, reading: Reading) -> Table:
    """A row for each vote, if a column lists a task's votes, perhaps beside its voters."""
    if table.roles.keys() - {"task", "id"} or reading.layout not in (None, "votes"):
        return table

    def last_word(column: int) -> str:
        return header_key(str(table.headers[column]).split(".")[-1])

    worker = table.find("worker", reading)
    plurals = [c for c in table.others() if last_word(c).removesuffix("s") in headers_of("worker")]
    voters = [c for c in (plurals if worker is None else [worker]) if lists_in(table, c, reading)]
    if worker is not None and not voters:
        return table
    named = [table.named(reading.columns[r]) for r in ("label", "answer") if r in reading.columns]
    usual = [c for c in table.others(*plurals, worker) if ANSWER_WORDS.search(last_word(c))]
    columns = [c for c in named if c is not None] or usual or table.others(*plurals, worker)[-1:]
    found = {column: lists for column in columns if (lists := lists_in(table, column, reading))}
    if voters:
        # Two lists belong together if they are as long as each other in every row.
        lengths = list(map(len, lists_in(table, voters[0], reading)))
        found = {c: lists for c, lists in found.items() if list(map(len, lists)) == lengths}
    elif reading.layout is None:
        found = {c: lists for c, lists in found.items() if has_repeats(lists)}
    if len(found) != 1 or (reading.labels and not voters):
        return table
    if reading.layout:
        reading.use("layout")
    return _spread(table, next(iter(found)), voters[0] if voters else None, reading)


def lists_in(table: Table, column: int, reading: Reading, n: int | None = _SAMPLE) -> list[Any]:
    """The first ``n`` cells as tuples, or nothing if few of them list several names."""
    cells = table[column].iloc[:n]
    sample = [cell for cell in cells.iloc[:_SAMPLE].dropna() if not is_nested(cell)]
    marks = [reading.separator] if reading.separator else separators_in(sample, SEPARATORS)
    mark = marks[0] if marks else None
    if 5 * sum(len(split(cell, mark)) > 1 for cell in sample) < max(len(sample), 1):
        return []
    return [names or () for names in map_distinct(cells, lambda cell: split(cell, mark))]


def _spread(table: Table, column: int, voters: int | None, reading: Reading) -> Table:
    reading.use("separator")
    # A task with no votes keeps one row, which is blank.
    votes = [names or (None,) for names in lists_in(table, column, reading, None)]
    lengths = np.array(list(map(len, votes)), dtype=np.intp)
    check_limit(int(lengths.sum()), MAX_ANSWERS, table.name, "answers")
    spread = replace(table, cells=table.cells.iloc[np.repeat(np.arange(len(votes)), lengths)])
    spread = spread.with_column(column, object_array([v for names in votes for v in names]))
    roles: dict[str, int | None] = {"label": column, "labels": None, "answer": None}
    if voters is None:
        return replace(spread, roles=table.roles | roles).with_role("worker", UNNAMED, UNNAMED)
    who = [names or (None,) for names in lists_in(table, voters, reading, None)]
    is_uneven = pd.Series(lengths != list(map(len, who)), table.cells.index)
    table.refuse(is_uneven, voters, f"{{}} is not as long as the list in {table.title(column)}")
    spread = spread.with_column(voters, object_array([name for names in who for name in names]))
    return replace(spread, roles=table.roles | roles | {"worker": voters})
