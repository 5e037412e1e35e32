"""Reading a labelling tool's export by its row in :mod:`.known`."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import pandas as pd

from macbook.errors import option
from macbook.io.layouts.fields import (
    Fields,
    by_question,
    choose_answers,
    like,
    named,
    short,
    ticked_or_said,
)
from macbook.io.layouts.known import EXPORTS, Export
from macbook.io.layouts.long import Columns, read_long, with_file_worker
from macbook.io.layouts.part import Kind, Part, State
from macbook.io.layouts.sets import only_tick
from macbook.io.layouts.values import is_yes_no
from macbook.io.reading import Reading
from macbook.io.tables.cells import fold, map_distinct, show_all
from macbook.io.tables.headers import REMARKS
from macbook.io.tables.records import from_records
from macbook.io.tables.table import FILE_NAME, Table

# Label Studio gives each uploaded file a folder and a prefix that differ between installs.
UPLOAD_FOLDER, UPLOAD_PREFIX = r".*/upload/\d+/", r"[0-9a-f]{8}-"
# Prodigy names a session after the time of its start, unless it was given a name.
UNNAMED_SESSION = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d$")


def recognise(table: Table) -> Export | None:
    """The known export whose marks the table's headers bear."""
    for export in EXPORTS:
        if all(bool(like(table, mark.lstrip("!"))) != (mark[0] == "!") for mark in export.marks):
            return export
    return None


@dataclass(frozen=True)
class _Roles:
    """The columns of an export that say what was asked of whom, as :class:`Export` names them."""

    task: int
    account: int | None
    asked: int | None
    label: int | None
    gold: int | None
    content: int | None
    status: int | None


def read_export(table: Table, export: Export, reading: Reading, person: str) -> Part:
    """The answers in an export. ``person`` is the worker's name if the file is one worker's."""
    for column in like(table, export.packed):
        table = _unpack(table, column)
    table, questions = by_question(table, export.choices) if export.choices else (table, [])
    at = _find_roles(table, export, reading)
    parts = like(table, export.task_parts)
    if parts[1:] and at.task not in parts and not ("task" in reading.columns or table.task_parts):
        table = table.with_task_of(parts)
        at = replace(at, task=max(table.headers))
    table, task, contents = _task_names(table, at, reading)
    taken = (task, at.account, at.gold, at.asked, at.label, *table.matching(REMARKS))
    fields = questions or [c for c in like(table, export.answers) if c not in taken]
    chosen = choose_answers(table, export, fields, [task, at.label], reading)
    answer, gold = next(iter(chosen)), at.gold
    if gold is None and len(chosen) == 1:
        gold = _first(table, [p.format(re.escape(short(table, answer))) for p in export.gold])
    seen = table.cells[[c for c in (at.account, *chosen) if c is not None]].notna().any(axis=1)
    is_personal = reading.worker_from_file or (at.account is None and not export.worker)
    table, worker = with_file_worker(table, at.account, person if is_personal else None, reading)
    if worker is None:
        fix = f"pass {option('worker_column')} or {option('worker_from_file', True)}"
        raise table.lacks("worker", fix)

    said = ticked_or_said(table, chosen)
    ticks = map_distinct(said, only_tick)
    ticks = map_distinct(ticks, export.words.get) if export.words else ticks
    label = at.label if is_yes_no(ticks, 0.5) else None
    who = worker if at.asked is None or worker == FILE_NAME else list({at.asked: 0, worker: 0})
    roles = {"task": task, "worker": who, "label": label, "answer": list(chosen), "gold": gold}
    table.describe(reading, export.name, [c for c in fields if c not in chosen], **roles)
    stated = _stated(table, at.status, export)
    if label is not None:
        stated = stated.mask(stated.isna() & ticks.isna(), State.SKIPPED)
    table = table.with_column(answer, said if label is None else ticks)
    tasks = table[task].dropna()
    has_accounts = export.accounts and worker not in (at.asked, FILE_NAME)
    if at.asked is not None:
        stated = stated.where(seen, State.PENDING)
        if has_accounts:
            # A question that no account has taken still waits for the worker whom it names.
            whose = table[worker].where(table[worker].notna(), table[at.asked].to_numpy())
            table = table.with_column(worker, whose)
    elif at.account is not None:
        table, stated = replace(table, cells=table.cells[seen]), stated[seen]
    if export.sessions and worker != FILE_NAME and "worker" not in reading.columns:
        table = table.with_column(worker, _without_data_set(table[worker]))

    so_far = _first(table, [r"(data\.)?answerssofar"])
    columns = Columns(task, worker, label, gold=gold, answers_so_far=so_far, asked=at.asked)
    part = _read_answers(table, columns, chosen, export, stated, reading)
    return replace(
        part,
        tasks=tasks,
        contents=contents,
        is_batch=part.is_batch or at.asked is not None,
        may_skip=export.may_skip,
        has_accounts=has_accounts,
    )


def _first(table: Table, patterns: Iterable[str], *taken: int | None) -> int | None:
    """The column of the first pattern that matches just one."""
    found = ([c for c in like(table, pattern) if c not in taken] for pattern in patterns)
    return next((columns[0] for columns in found if len(columns) == 1), None)


def _find_roles(table: Table, export: Export, reading: Reading) -> _Roles:
    inputs = table.others(*([] if export.mixed else like(table, export.answers)))

    def find(role: str, patterns: Iterable[str], *taken: int | None) -> int | None:
        columns = named(table, inputs, role, reading)
        return columns[0] if len(columns) == 1 else _first(table, patterns, *taken)

    gold = find("gold", [pattern for pattern in export.gold if "{}" not in pattern])
    task = table.roles.get("task", find("task", export.task, gold))
    if task is None and like(table, export.task_parts):
        task = -1  # Several columns will name it together.
    if task is None:
        raise table.lacks("task id", f"name it with {option('task_column')}")
    asked, label = _first(table, export.asked), _first(table, export.label, task)
    content, status = _first(table, export.content), _first(table, export.status)
    return _Roles(task, find("worker", export.worker), asked, label, gold, content, status)


def _task_names(table: Table, at: _Roles, reading: Reading) -> tuple[Table, int, pd.Series | None]:
    """The table with its tasks named, their column, and what each shows if a tool numbered it."""
    task, content, number = at.task, at.content, table.named("id")
    is_numbered = task == number and content is not None
    if table.headers[task].startswith("data.") and number is not None:
        table = table.with_column(task, table[task].where(table[task].notna(), table[number]))
    names = None if content is None else _uploaded_names(table[content], UPLOAD_FOLDER)
    if content is not None and names is not None:
        # Each person's own install numbers the same pictures in its own way.
        if reading.worker_from_file and is_numbered and not reading.task_column:
            task = content
        if reading.worker_from_file or task != content:
            table = table.with_column(content, names)
    if table.headers[task] == "file_upload" and (names := _uploaded_names(table[task])) is not None:
        table = table.with_column(task, names)
    if not is_numbered or content is None or content == task or table.is_task(task, reading):
        return table, task, None
    shown = pd.Series(table[content].to_numpy(), table[task], name=table.headers[content])
    return table, task, shown


def _stated(table: Table, status: int | None, export: Export) -> pd.Series:
    """The state of each row whose status says that it is no plain answer."""
    if status is None:
        return pd.Series(None, table.cells.index, dtype=object)
    unknown = map_distinct(table[status], lambda word: fold(word) not in export.statuses)
    table.refuse(unknown.eq(True), status, f"{{}} is not one of {show_all(export.statuses)}")
    return map_distinct(table[status], lambda word: export.statuses[fold(word)])


def _read_answers(
    table: Table, at: Columns, chosen: Fields, export: Export, stated: pd.Series, reading: Reading
) -> Part:
    answer, boxes = next(iter(chosen)), list(chosen.values()) if len(chosen) > 1 else []
    if at.label is not None:
        return read_long(table, replace(at, answer=answer), reading, stated)
    if boxes or (export.ticks is not None and short(table, answer) != "labels"):
        part = read_long(table, replace(at, labels=answer), reading, stated, export.ticks or "")
        return replace(part, kind=Kind.TICKS, choices=boxes)
    is_set = short(table, answer).endswith("labels")
    at = replace(at, labels=answer) if is_set else replace(at, label=answer)
    return read_long(table, at, reading, stated)


def _without_data_set(workers: pd.Series) -> pd.Series:
    """Prodigy's ``DATASET-SESSION`` as the session alone. Either part may itself hold hyphens."""
    ids = [str(who) for who in workers.dropna().unique() if not UNNAMED_SESSION.search(str(who))]
    pieces = {who: who.rpartition("-") for who in ids}
    data_sets, sessions = ({each[at] for each in pieces.values()} for at in (0, 2))
    words = zip(*(who.split("-")[:-1] for who in ids), strict=False)
    shared = [same[0] for same in takewhile(lambda same: len(set(same)) == 1, words)]
    start = len("-".join(shared))
    # Sessions recur over several data sets, which shows where to cut. Otherwise there is one data
    # set, and it is what the ids have in common.
    if max(len(data_sets), len(sessions)) < len(ids) or (not start and len(sessions) == len(ids)):
        names = {who: session for who, (_, _, session) in pieces.items()}
    else:
        names = {who: who[start:].lstrip("-") for who in ids}
    return map_distinct(workers, lambda who: names.get(who) or who)


def _uploaded_names(cells: pd.Series, folder: str = "") -> pd.Series | None:
    """Uploaded files' own names, if that is what ``cells`` hold and the names tell them apart."""
    names = map_distinct(cells, lambda cell: re.sub(f"^{folder}{UPLOAD_PREFIX}", "", str(cell)))
    return names if (names != cells).all() and names.nunique() == cells.nunique() else None


def _unpack(table: Table, column: int) -> Table:
    """Spread a column of JSON forms over the columns that the tool would otherwise have made."""
    forms = map_distinct(table[column], _parse_form)
    table.refuse(forms.isna() & table[column].notna(), column, "{} is not the JSON of a form")
    fields = from_records([{"Answer": form or {}} for form in forms], table.name)
    for at, header in fields.headers.items():
        if table.named(header) is None:
            table = table.with_column(max(table.cells) + 1, fields[at].to_numpy(), header)
    return table.without([column])


def _parse_form(text: Any) -> dict[str, Any] | None:
    try:
        form = json.loads(text)
        return {
            k: v for page in (form if isinstance(form, list) else [form]) for k, v in page.items()
        }
    except (ValueError, TypeError, AttributeError, RecursionError):
        return None
