"""MTurk's batch results."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

import pandas as pd

from macbook.errors import InputError
from macbook.io.cells import fold, map_distinct, object_array, show_all, trim, yes_or_no
from macbook.io.headers import header_key
from macbook.io.long import Columns, read_long
from macbook.io.options import ReadOptions
from macbook.io.part import Kind, Part, State
from macbook.io.table import Table
from macbook.io.values import is_yes_no

INPUT, ANSWER = "input.", "answer."
STATUSES = ("submitted", "approved", "rejected")


def is_mturk(table: Table) -> bool:
    """Whether a table has MTurk's columns."""
    return bool(table.matching({"workerid"}) and _prefixed(table, ANSWER).headers)


def read_mturk(table: Table, options: ReadOptions) -> Part:
    """One row for each assignment. Rejected and empty ones are marked as such."""
    table = _unpack_json(table)
    for column in table.matching({"assignmentstatus"}):
        unknown = map_distinct(table[column], lambda status: fold(status) not in STATUSES).eq(True)
        table.refuse(unknown, column, "{} is not Submitted, Approved or Rejected")
    inputs, answers = _prefixed(table, INPUT), _prefixed(table, ANSWER)

    def named(name: str | None, *within: Table) -> int | None:
        found = (part.named(name) for part in (table, *within) if name is not None)
        return next((column for column in found if column is not None), None)

    gold = named(options.gold_column, inputs)
    gold = inputs.find("gold") if gold is None else gold
    task = named(options.task_column, inputs)
    task = _task_column(table, inputs, gold) if task is None else task
    worker = table.matching({"workerid"})[0]
    table = replace(
        table,
        notes=(*table.notes, f"{table.name}: tasks are named by column {table.title(task)}."),
    )
    at = Columns(task, worker, gold=gold)

    answer = named(options.answer_column, answers)
    answer = named(options.label_column, answers) if answer is None else answer
    boxes = _boxes(answers, options.answer_column or options.label_column)
    if answer is None and len(boxes) > 1:
        return _read_boxes(table, at, boxes, options)
    answer = _answer_column(answers) if answer is None else answer

    label = inputs.named("label")
    if (
        label not in (None, task, gold)
        and inputs.named("task") == task
        and is_yes_no(table[answer])
    ):
        # A multi-label batch of ours: each HIT asks about the one label in its input.
        part = read_long(table, replace(at, label=label, answer=answer), options)
        states = part.rows["state"].replace(State.PENDING, State.SKIPPED)
        return replace(part, rows=part.rows.assign(state=states))
    if str(table.headers[answer]).casefold().endswith("labels"):
        return read_long(table, replace(at, labels=answer), options)
    return read_long(table, replace(at, label=answer), options)


def _prefixed(table: Table, prefix: str) -> Table:
    """A view of the columns that start with ``prefix``, under the rest of their headers."""
    headers = {
        column: str(header)[len(prefix) :].strip()
        for column, header in table.headers.items()
        if str(header).casefold().startswith(prefix)
    }
    return replace(table, headers=headers)


def _task_column(table: Table, inputs: Table, gold: int | None) -> int:
    """The user's own id if there is one, since a HIT's id changes from batch to batch."""
    rest = inputs.others(gold)
    for column in (inputs.find("task"), rest[0] if len(rest) == 1 else None, table.named("HITId")):
        if column is not None:
            return column
    raise table.lacks("task id", "name it with --task-column")


def _answer_column(answers: Table) -> int:
    last_names = {column: name.split(".")[-1] for column, name in answers.headers.items()}
    likely = [c for c, name in last_names.items() if fold(name) in ("label", "labels", "answer")]
    columns = likely or list(answers.headers)
    if len(columns) != 1:
        raise InputError(
            f"{answers.name} has the answer fields {show_all(answers.headers.values())}: "
            "choose one with --answer-column."
        )
    return columns[0]


def _boxes(answers: Table, group: str | None) -> dict[int, str]:
    """The columns of ticks, each with the name of its box."""
    paths = {
        column: [piece for piece in name.split(".") if piece != "on"] or [name]
        for column, name in answers.headers.items()
        if answers[column].notna().any() and _is_ticks(answers[column])
    }
    if group is not None:
        wanted = header_key(group).removeprefix("answer")
        paths = {c: path for c, path in paths.items() if header_key(path[0]) == wanted} or paths
    groups = {path[0] for path in paths.values() if len(set(path)) > 1}
    if len(groups) > 1 and len(groups) < len(paths):
        raise InputError(
            f"{answers.name} has the groups of boxes {show_all(sorted(groups))}: "
            "choose one with --answer-column."
        )
    if len(groups) == 1:
        return {c: ".".join(path[1:]) for c, path in paths.items() if path[0] in groups}
    return {column: path[0] for column, path in paths.items()}


def _is_ticks(cells: pd.Series) -> bool:
    return is_yes_no(cells.mask(map_distinct(cells, fold).isin(["on", "off"]), None))


def _read_boxes(table: Table, at: Columns, boxes: dict[int, str], options: ReadOptions) -> Part:
    ticked = pd.DataFrame(
        {c: map_distinct(table[c], lambda v: fold(v) == "on" or yes_or_no(v) == 1) for c in boxes}
    )
    names = object_array(list(boxes.values()))
    sets = object_array([tuple(names[row]) for row in ticked.eq(True).to_numpy()])
    column = next(iter(boxes))
    table = table.with_column(column, pd.Series(sets, index=table.cells.index, dtype=object))
    part = read_long(table, replace(at, labels=column), replace(options, layout="sets"))
    return replace(part, kind=Kind.TICKS, choices=names.tolist())


def _unpack_json(table: Table) -> Table:
    """Spread ``Answer.taskAnswers`` over the columns that MTurk would otherwise have made."""
    column = table.named("Answer.taskAnswers")
    if column is None:
        return table
    forms = map_distinct(table[column], _parse_form)
    table.refuse(forms.isna() & table[column].notna(), column, "{} is not the JSON of a form")
    fields = pd.json_normalize([form or {} for form in forms]).set_axis(table.cells.index)
    table = table.without(["Answer.taskAnswers"])
    cells, headers = table.cells.copy(), dict(table.headers)
    for position, (name, values) in enumerate(fields.items(), start=max(column, *headers) + 1):
        if table.named(f"Answer.{name}") is None:
            answers = [tuple(v) if isinstance(v, list) else trim(v) for v in values]
            cells[position] = pd.Series(object_array(answers), index=cells.index, dtype=object)
            headers[position] = f"Answer.{name}"
    return replace(table, headers=headers, cells=cells)


def _parse_form(text: Any) -> dict[str, Any] | None:
    try:
        form = json.loads(text)
    except (ValueError, TypeError, RecursionError):
        return None
    pages = form if isinstance(form, list) else [form]
    if not all(isinstance(page, dict) for page in pages):
        return None
    return {name: value for page in pages for name, value in page.items()}
