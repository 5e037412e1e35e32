"""A model's probabilities, as a table with a column for each class or label."""

import re
from typing import Any

import numpy as np
import pandas as pd

from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.errors import InputError, option
from macbook.io.names import encode_ids
from macbook.io.reading import Reading, is_path
from macbook.io.tables.cells import fold, looks_numeric, map_distinct, show
from macbook.io.tables.numbers import read_numbers
from macbook.io.tables.sources import as_directed, read_table
from macbook.io.tables.table import Table

_PREFIX = re.compile(r"^(p|prob|proba|probability|logprob|score)[_ .]")


def read_predictions(source: Any, answers: Answers, reading: Reading) -> pd.DataFrame:
    """Probabilities by task id, with a column for each of the answers' classes or labels.

    They may be given as logarithms or as percentages. In single-label work each row is scaled to
    sum to 1, and a blank beside other numbers is 0. NaN in the result means no prediction.
    """
    if answers.graded:
        raise InputError(f"{option('predictions')} cannot be used with a rating for each label.")
    if not (is_path(source) or isinstance(source, pd.DataFrame)):
        raise InputError("Predictions must be a file or a DataFrame that names its columns.")
    table = as_directed(read_table(source, reading), reading)
    ids = table.find_ids("id", reading)
    table.refuse(table[ids].isna(), ids, "the task is blank")
    if table.cells.empty:
        raise InputError(f"{table.name} holds no predictions.")
    columns = _columns(table, ids, answers)
    table.describe(reading, "predictions", table.others(ids, *columns), task=ids, numbers=columns)
    for column in columns:
        if table[column].isna().all():
            raise InputError(
                f"{table.name}, column {table.title(column)}: it has no probabilities."
            )
        if table[column].astype(str).str.endswith("%").any():
            table = table.with_column(column, map_distinct(table[column], _without_percent_sign))
    numbers = read_numbers(table, columns, decimal=reading.use("decimal"), blank=np.nan)
    probabilities = _as_probabilities(numbers, table, columns, answers.multilabel)

    codes, tasks = encode_ids(table[ids].to_numpy(), reading.exact_ids)
    rows = pd.DataFrame(probabilities, table.cells.index).assign(task=codes).drop_duplicates()
    table.refuse(rows["task"].duplicated(), ids, "task {} already has other probabilities")
    ordered = rows.sort_values("task").drop(columns="task").to_numpy()
    return pd.DataFrame(ordered, tasks.rename("task"), answers.choice_names())


def _columns(table: Table, ids: int, answers: Answers) -> list[int]:
    """The column of each class or label. A header is its name, perhaps after ``p_`` or the like."""
    kind, listing = ("label", "labels") if answers.multilabel else ("class", "classes")
    plain = {column: fold(table.headers[column]) for column in table.others(ids)}
    prefixed = {c: _PREFIX.sub("", name) for c, name in plain.items() if _PREFIX.match(name)}
    names = [fold(name) for name in answers.choice_names()]
    headers = max(plain, prefixed, key=lambda own: len({*own.values()} & {*names}))
    for name, typed in zip(names, answers.choice_names(), strict=True):
        if (count := [*headers.values()].count(name)) != 1:
            raise InputError(
                f"{table.name} has {count or 'no'} columns for the {kind} {show(typed)}: it needs "
                f"'task' and one column of probabilities for each {kind}. A model that gives only "
                "its choices belongs among the answers, as a worker."
            )
    for column, name in headers.items():
        cells = table[column].dropna()
        if name and name not in names and len(cells) and all(map(looks_numeric, cells)):
            raise InputError(
                f"{table.name}, column {table.title(column)}: this is no {kind} of the answers, so "
                f"list them all with {option(listing)}, or pass "
                f"{option('ignore_columns', table.headers[column])}."
            )
    by_name = {name: column for column, name in headers.items()}
    return [by_name[name] for name in names]


def _without_percent_sign(cell: Any) -> str:
    return str(cell).rstrip("% \u00a0")


def _as_probabilities(numbers: Floats, table: Table, columns: list[int], yes_no: bool) -> Floats:
    def refuse(bad: np.ndarray, problem: str) -> None:
        for column, own in zip(columns, bad.T, strict=True):
            table.refuse(pd.Series(own, table.cells.index), column, problem)

    if (numbers < 0).any() and not (numbers > 0).any():
        numbers = np.exp(numbers)
    refuse(numbers < 0, "{} is no probability, and the other numbers are not logarithms of any")
    if yes_no:
        refuse(numbers > 1, "{} is above 1; give each label's probability, from 0 to 1")
        return numbers
    total = np.nansum(numbers, axis=1, keepdims=True)
    return np.nan_to_num(numbers) / np.where(total > 0, total, np.nan)
