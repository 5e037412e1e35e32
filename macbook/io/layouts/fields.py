"""Which of an export's fields hold the answers."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from macbook.errors import InputError, option
from macbook.io.layouts.known import Export
from macbook.io.layouts.sets import is_nested
from macbook.io.layouts.values import is_yes_no
from macbook.io.reading import Reading
from macbook.io.tables.cells import fold, map_distinct, object_array, show_all, yes_or_no
from macbook.io.tables.headers import header_key
from macbook.io.tables.table import Table

Fields = dict[int, str]
"""Columns of answers, each with the name of its box if they are boxes to tick."""


def _key(header: Any) -> str:
    return re.sub(r"(?<!^)[\s_-]", "", str(header).casefold())


def short(table: Table, column: int) -> str:
    """A header without the tool's prefix, such as ``Answer.`` or ``OUTPUT:``."""
    return re.sub(r"^\w+[.:]", "", _key(table.headers[column]))


def like(table: Table, pattern: str) -> list[int]:
    """The columns whose headers match a pattern of an :class:`Export`."""
    return [
        c for c, name in table.headers.items() if name != "" and re.fullmatch(pattern, _key(name))
    ]


def named(table: Table, columns: list[int], role: str, reading: Reading) -> list[int]:
    """The column that an option names, with or without its prefix, or a group of boxes."""
    if role not in reading.columns:
        return []
    wanted = header_key(reading.columns[role])
    spellings: list[Callable[..., Any]] = [lambda c: short(table, c), table.headers.get]
    if role in ("label", "answer"):
        spellings += [
            lambda c, at=at: ".".join(_key(table.headers[c]).split(".")[at:2]) for at in (0, 1)
        ]
    for spelled in spellings:
        if found := [column for column in columns if header_key(spelled(column)) == wanted]:
            reading.use(f"{role}_column")
            return found
    return []


def choose_answers(
    table: Table, export: Export, fields: list[int], question: list[Any], reading: Reading
) -> Fields:
    """The one column of answers, or else the columns of ticks, each with the name of its box."""
    among = table.others() if export.mixed else fields
    columns = (
        named(table, among, "answer", reading) or named(table, among, "label", reading) or fields
    )

    def prefer(is_better: Callable[[int], Any]) -> list[int]:
        return columns if len(columns) < 2 else [c for c in columns if is_better(c)] or columns

    columns = prefer(lambda c: table[c].count() and not any(map(is_nested, table[c].head(100))))
    if export.ticks is None and len(boxes := _boxes(table, columns)) > 1:
        return boxes
    if export.mixed:
        # What was uploaded is the same in all of a task's rows, and a text differs for each task.
        grouped = table.cells.groupby([c for c in question if c is not None])
        columns = prefer(lambda c: grouped[c].nunique(dropna=False).max() > 1)
        columns = prefer(lambda c: like(table, re.escape(short(table, c)) + "gold"))
        columns = prefer(lambda c: table[c].nunique() < grouped.ngroups)
    columns = prefer(like(table, export.likely).__contains__)
    if len(columns) != 1:
        example = option("label_column", short(table, columns[0]) if columns else None)
        raise InputError(
            f"{table.name} could hold its answers in {table.titles(columns or table.others())}: "
            f"choose one with {example}."
        )
    return {columns[0]: ""}


def _boxes(table: Table, columns: list[int]) -> Fields:
    paths = {
        c: [piece for piece in re.split("[.:]", table.headers[c].strip())[1:] if piece != "on"]
        or ["on"]
        for c in columns
        if is_yes_no(table[c].mask(map_distinct(table[c], fold).isin(["on", "off"]), None))
    }
    groups = {path[0] for path in paths.values() if len(set(path)) > 1}
    if 1 < len(groups) < len(paths):
        raise InputError(
            f"{table.name} has the groups of boxes {show_all(sorted(groups))}: "
            f"choose one with {option('label_column')}."
        )
    if len(groups) == 1:
        return {c: ".".join(path[1:]) for c, path in paths.items() if path[0] in groups}
    return {column: path[0] for column, path in paths.items()}


def ticked_or_said(table: Table, chosen: Fields) -> pd.Series:
    """The one column of answers, or for each row the names of its ticked boxes."""
    if len(chosen) == 1:
        return table[next(iter(chosen))]
    ticked = [
        map_distinct(table[c], lambda v: fold(v) == "on" or yes_or_no(v) == 1) for c in chosen
    ]
    return _ticked_names(table, chosen, [box.eq(True) for box in ticked])


def _ticked_names(table: Table, boxes: Fields, ticks: list[pd.Series]) -> pd.Series:
    names = object_array(list(boxes.values()))
    sets = [tuple(names[row]) for row in np.column_stack(ticks)]
    return pd.Series(object_array(sets), table.cells.index, dtype=object)


def _is_tick(choice: str, cell: Any) -> bool:
    """A point on a scale holds its own number, which may be 0. Any other no is an empty box."""
    return fold(cell) == choice or yes_or_no(cell) != 0


def by_question(table: Table, pattern: str) -> tuple[Table, list[int]]:
    """The table with a column for each question in place of one for each choice, and these."""
    questions: dict[str, Fields] = defaultdict(dict)
    for column, header in table.headers.items():
        if found := re.fullmatch(pattern, str(header)):
            questions[found.string[: found.end(1)]][column] = found[2]
    for question, choices in questions.items():
        ticks = [map_distinct(table[c], partial(_is_tick, n)).eq(True) for c, n in choices.items()]
        said, first = _ticked_names(table, choices, ticks), next(iter(choices))
        # A slider or a box for text has one column, which holds the answer itself.
        is_typed = len(choices) == 1 and table[first][ticks[0].to_numpy()].nunique() > 1
        said = table[first] if is_typed else map_distinct(said, lambda names: names or None)
        table = table.without(choices).with_column(first, said, question)
    return table, [next(iter(choices)) for choices in questions.values()]
