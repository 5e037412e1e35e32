"""From a source of answers to the reader for its layout."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from macbook.answers import Answers
from macbook.errors import InputError
from macbook.io.array import read_array
from macbook.io.cells import show
from macbook.io.files import existing_file, read_arrays, read_json
from macbook.io.headers import Rows, header_key
from macbook.io.label_studio import read_label_studio
from macbook.io.long import Columns, read_long
from macbook.io.mturk import is_mturk, read_mturk
from macbook.io.options import ReadOptions
from macbook.io.part import Kind, Part, State
from macbook.io.table import Table, read_table
from macbook.io.values import is_yes_no
from macbook.io.wide import read_wide

HEADERLESS = {"worker": "1", "task": "2", "label": "3", "gold": "4"}
PLAIN = ("label", "labels", "answer")


def read_parts(sources: list[Any], options: ReadOptions) -> list[Part]:
    """Each source in the common form. An option's column must be in at least one of them."""
    opened = [_open(source, options) for source in sources]
    fields = set().union(*map(_fields, opened))
    flags = {f"--{role}-column": name for role, name in options.columns.items()}
    for flag, name in flags.items():
        if sources and header_key(name) not in fields:
            raise InputError(f"{flag} names {show(name)}, but no answer file has such a column.")
    return [_read(source, options) for source in opened]


def _open(source: Any, options: ReadOptions) -> Table | Part | tuple[str, Any]:
    """A table, a finished part, or a JSON file's name and contents."""
    if isinstance(source, Answers):
        return _from_answers(source)
    if isinstance(source, pd.DataFrame):
        return read_table(source)
    if not isinstance(source, str | os.PathLike):
        return read_array(source, "the array", options)
    path = existing_file(source)
    if path.suffix.lower() == ".json":
        return str(path), read_json(path, options.encoding)
    if path.suffix.lower() in (".npy", ".npz"):
        arrays = list(read_arrays(path).values())
        if len(arrays) != 1:
            raise InputError(f"{path} must hold one array of answers, but has {len(arrays)}.")
        return read_array(arrays[0], str(path), options)
    return read_table(
        path,
        named=options.columns.values(),
        sheet=options.sheet,
        encoding=options.encoding,
        starts_with_data=lambda rows: _lacks_header(rows, str(path), options),
    )


def _fields(source: Table | Part | tuple[str, Any]) -> set[str]:
    """Every name by which an option could point into a source."""
    if isinstance(source, Part):
        return set()
    if isinstance(source, tuple):
        return {header_key(name) for name in _json_names(source[1])}
    names = [str(header) for header in source.headers.values()]
    if is_mturk(source):
        packed = source.named("Answer.taskAnswers")
        forms = [] if packed is None else source[packed].dropna().head(100)
        names += [f"Answer.{key}" for form in forms for key in str(form).split('"')[1::2]]
        paths = [name.split(".") for name in names]
        names += ["".join(p[start:stop]) for p in paths for start in (0, 1) for stop in (2, None)]
    return set(map(header_key, names))


def _json_names(value: Any) -> Iterable[str]:
    waiting, names = [value], set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            names |= {*value, str(value.get("from_name"))}
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
    return names


def _read(source: Table | Part | tuple[str, Any], options: ReadOptions) -> Part:
    if isinstance(source, Part):
        return source
    if isinstance(source, tuple):
        return read_label_studio(source[1], source[0], options)
    table = source.without(options.ignore_columns)
    if is_mturk(table):
        return read_mturk(table, options)
    if not table.has_header or _is_unnamed_frame(table, options):
        return _read_headerless(table, options)

    named = options.columns
    found = {role: table.find(role, named.get(role)) for role in (*HEADERLESS, "answer")}
    found["labels"] = table.find("labels")
    # A column that the user gave one role plays no other, whatever its header.
    claimed = {table.named(name): role for role, name in named.items()}
    at = {role: c if claimed.get(c, role) == role else None for role, c in found.items()}
    if at["label"] is not None and at["label"] == found["labels"]:
        at["label"], at["labels"] = None, at["label"]
    _settle_rivals(table, at, set(claimed.values()) if None not in claimed else set())

    task, worker = at.pop("task"), at.pop("worker")
    has_values = any(at[role] is not None for role in ("label", "labels", "answer"))
    if task is not None and worker is not None and (has_values or options.layout != "wide"):
        return read_long(table, Columns(task, worker, **at), options)
    if options.layout == "wide" or (worker is None and not has_values and not options.layout):
        return read_wide(table, task, at["gold"], options)
    role = "task" if task is None else "worker"
    raise table.lacks(role, f"name it with --{role}-column, or pass --layout wide")


def _settle_rivals(table: Table, at: dict[str, int | None], named: set[str]) -> None:
    """Where several columns could hold the answers, keep those that do."""
    label, labels, answer = at["label"], at["labels"], at["answer"]
    # Beside a label, a `response` that is not yes or no is what the workers were shown.
    if label is not None and answer is not None and "answer" not in named:
        is_shown = header_key(table.headers[answer]) != "answer" and not is_yes_no(table[answer])
        at["answer"] = answer = None if is_shown else answer
    if labels is None or (label is None and answer is None):
        return
    other = label if answer is None else answer
    assert other is not None
    plain = [c for c in (labels, other) if header_key(table.headers[c]) in PLAIN]
    if named & {"label", "answer"} or plain == [other]:
        at["labels"] = None
    elif plain == [labels]:
        at["label"] = at["answer"] = None
    else:
        raise InputError(
            f"{table.name} could hold its answers in column {table.title(other)} or "
            f"{table.title(labels)}: leave one out with --ignore-column."
        )


def _lacks_header(rows: Rows, name: str, options: ReadOptions) -> bool:
    """Whether the first row is an answer, as it is if its cells come up again below it."""
    if options.layout in ("headerless", "wide"):
        return options.layout == "headerless"
    if options.columns and all(str(column).isdigit() for column in options.columns.values()):
        return True
    width = max(map(len, rows))
    padded = [[*row, *[""] * (width - len(row))] for row in rows]
    columns = [column for column in zip(*padded, strict=True) if any(column)]
    if not columns[0][0] or not any(first and first in rest for first, *rest in columns):
        return False
    if 3 <= len(columns) <= 5:
        workers, tasks, *rest = (set(column) - {""} for column in columns)
        labels = set().union(*rest[:2])
        # In a wide table the second column holds answers, and the first ids or more answers.
        if not (tasks <= labels and (workers <= labels or len(workers) == len(rows))):
            return True
    raise InputError(
        f"The first row of {name} looks like answers and not headers: pass --layout headerless if "
        "its columns are worker, task, label, or --layout wide if that row names the workers."
    )


def _is_unnamed_frame(table: Table, options: ReadOptions) -> bool:
    return options.layout == "headerless" and list(table.headers.values())[:2] == ["", 0]


def _read_headerless(table: Table, options: ReadOptions) -> Part:
    columns = [column for column, header in table.headers.items() if header != ""]
    numbers = {role: str(name) for role, name in options.columns.items() if str(name).isdigit()}
    defaults = {role: n for role, n in HEADERLESS.items() if n not in numbers.values()}
    by_number = {
        str(table.headers[c] + 1 if table.has_header else table.headers[c]): c for c in columns
    }
    at = {role: by_number.get(number) for role, number in (defaults | numbers).items()}
    task, worker = at.pop("task", None), at.pop("worker", None)
    if task is None or worker is None or at.get("label") is None:
        raise InputError(
            f"{table.name} has no header, so it needs the columns worker, task, label, or their "
            "numbers in --worker-column, --task-column and --label-column."
        )
    part = read_long(table, Columns(task, worker, **at), options)
    roles = {"task": task, "worker": worker} | {r: c for r, c in at.items() if c is not None}
    order = ", ".join(sorted(roles, key=roles.__getitem__))
    note = f"{table.name} has no header, so its columns were read as {order}."
    return replace(part, notes=(*part.notes, note))


def _from_answers(answers: Answers) -> Part:
    value = "answer" if answers.multilabel else "label"
    rows = answers.to_frame().rename(columns={value: "value"}).assign(state=State.ANSWERED)
    return Part(
        "the Answers",
        Kind.YES_NO if answers.multilabel else Kind.CLASS,
        rows.set_axis(rows.index + 1),
        tasks=pd.Series(answers.tasks, index=range(1, answers.n_tasks + 1)),
        workers=answers.workers.tolist(),
        choices=(answers.classes if answers.labels is None else answers.labels).tolist(),
    )
