"""From a source of answers to the reader for its layout."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from macbook.answers import Answers
from macbook.errors import InputError, option
from macbook.io.label_studio import read_label_studio
from macbook.io.layouts import long, wide
from macbook.io.layouts.array import read_array
from macbook.io.layouts.exports import read_export, recognise
from macbook.io.layouts.part import Kind, Part, State
from macbook.io.layouts.values import is_label_answers, is_yes_no
from macbook.io.reading import Reading, is_path
from macbook.io.tables.files import existing_file, read_arrays, read_json, unpacked
from macbook.io.tables.headers import Rows, header_key
from macbook.io.tables.sources import read_table, without_ignored
from macbook.io.tables.table import Table

HEADERLESS = {"worker": "1", "task": "2", "label": "3", "gold": "4"}
RATINGS = ("rating", "grade", "score", "stars", "intensity")
NUMBERED_WORKER = re.compile(r"(annotator|worker|rater|coder)\d+")


def read_parts(sources: list[Any], reading: Reading) -> list[Part]:
    """Each source in the common form."""
    paths = {existing_file(source).resolve() for source in sources if is_path(source)}
    namesakes = Counter(unpacked(path).stem for path in paths)

    def person(path: Path) -> str:
        """A worker named after a file, and after its folder too if other files have that name."""
        name = unpacked(path.resolve()).with_suffix("")
        if namesakes[name.name] == 1:
            return name.name
        name = name if sum(p.name == path.name for p in paths) > 1 else path.resolve()
        return name.relative_to(os.path.commonpath(paths)).as_posix()

    parts = []
    for source in sources:
        path = existing_file(source) if is_path(source) else None
        if isinstance(source, Answers):
            parts.append(_from_answers(source, reading))
        elif path is None and not isinstance(source, pd.DataFrame):
            parts.append(read_array(source, "the array", reading))
        elif path is not None and path.suffix.lower() in (".npy", ".npz"):
            if len(arrays := list(read_arrays(path).values())) != 1:
                raise InputError(f"{path} must hold one array of answers, but has {len(arrays)}.")
            parts.append(read_array(arrays[0], str(path), reading))
        else:
            table = without_ignored(_open(source if path is None else path, reading), reading)
            parts.append(_read(table, reading, table.name if path is None else person(path)))
    return parts


def _open(source: Path | pd.DataFrame, reading: Reading) -> Table:
    if isinstance(source, Path) and unpacked(source).suffix.lower() == ".json":
        return read_label_studio(read_json(source, reading.encoding_of(source)), str(source))
    return read_table(
        source, reading, starts_with_data=lambda rows: _lacks_header(rows, source, reading)
    )


def _read(table: Table, reading: Reading, person: str) -> Part:
    if export := recognise(table):
        return read_export(table, export, reading, person)
    if all(table.matching({name}) for name in ("task", "chance", "answer")) and not (
        reading.worker_from_file or table.find("worker", reading) is not None
    ):
        raise InputError(f"{table.name} is an audit, not answers: give it with {option('audit')}.")
    layout, named = reading.layout, reading.columns
    if not table.has_header or (
        layout == "headerless" and [*table.headers.values()][:2] == ["", 0]
    ):
        return _read_headerless(table, reading)

    found = {role: table.find(role, reading) for role in (*HEADERLESS, "answer", "labels")}
    # A column that the user gave one role plays no other, whatever its header.
    claimed = {table.named(name): role for role, name in named.items() if role != "id"}
    at = {role: c if claimed.get(c, role) == role else None for role, c in found.items()}
    if at["label"] is not None and at["label"] == found["labels"]:
        at["label"], at["labels"] = None, at["label"]
    _settle_rivals(table, at, set(claimed.values()) if None not in claimed else set())
    if reading.ratings and at["answer"] is None and at["labels"] is None:
        at |= _rating_column(table, at)
    task, worker = at.pop("task"), at.pop("worker")
    has_values = any(at[role] is not None for role in ("label", "labels", "answer"))
    if reading.worker_from_file and layout not in ("wide", "by-worker"):
        table, worker = long.with_file_worker(table, worker, person, reading)

    # A batch is read by its headers, even beside files whose layout the user has named.
    is_named = layout in ("wide", "by-worker")
    if task is not None and worker is not None and (has_values or not is_named):
        at |= {role: table.find(role) for role in ("status", "answers_so_far")}
        return _read_rows(table, long.Columns(task, worker, **at), reading, "a row for each answer")
    if layout == "by-worker":
        reading.use("layout")
        return wide.read_by_worker(table, reading)
    if worker is None or (layout == "wide" and "worker" not in named):
        if layout == "wide":
            reading.use("layout")
        if question := _question_columns(table, task, at["label"], at["gold"], reading):
            return wide.read_by_question(table, *question, at["gold"], reading)
        if layout == "wide" or not (has_values or layout):
            return wide.read_wide(table, task, at["gold"], reading)
    role, other = "task", f"{option('layout', 'by-worker')} if each row"
    if task is not None:
        role, other = "worker", f"{option('worker_from_file', True)} if each file"
    fix = f"name it with {option(role + '_column')}, or pass {other} is one worker"
    raise table.lacks(f"{role} {named[role]!r}" if role in named else role, fix)


def _read_rows(table: Table, at: long.Columns, reading: Reading, layout: str) -> Part:
    long.check_row_ids(table, at, reading)
    if at.value is None:
        return long.read_grid(table, at, reading)
    unused = table.others(*at.roles().values(), at.answers_so_far)
    table.describe(reading, layout, [c for c in unused if table.headers[c] != ""], **at.roles())
    return long.read_long(table, at, reading)


def _rating_column(table: Table, at: dict[str, int | None]) -> dict[str, int | None]:
    """A column headed as a rating is the answer, unless ``label`` already holds one per task."""
    ids, found = [at["task"], at["worker"]], table.matching(RATINGS)
    if None in ids or len(found) != 1:
        return {}
    if at["label"] is None:
        return {"label": found[0]}
    return {"answer": found[0]} if table.cells.duplicated(ids).mean() > 0.2 else {}


def _question_columns(
    table: Table, task: int | None, label: int | None, gold: int | None, reading: Reading
) -> tuple[int, int] | None:
    """The task and label columns, if each row is one yes-or-no question to all the workers."""
    rest = [c for c in table.others(task, label, gold) if table.headers[c] != ""]
    others = [c for c in rest if not NUMBERED_WORKER.fullmatch(header_key(table.headers[c]))]
    if len(others) == [task, label].count(None) < len(rest):
        task, label = (others.pop(0) if column is None else column for column in (task, label))
    if task is None or label is None or len(rest := table.others(task, label, gold)) < 2:
        return None
    is_repeated = table[task].duplicated().any() and not table.cells.duplicated([task, label]).any()
    is_told = reading.layout == "wide" and "label" in reading.columns
    are_grades = all(
        (reading.ratings or table[c].nunique() <= 5) and is_label_answers(table[c], reading, 0.1)
        for c in rest
        if table.headers[c] != ""
    )
    return (task, label) if is_told or (is_repeated and are_grades) else None


def _settle_rivals(table: Table, at: dict[str, int | None], named: set[str]) -> None:
    """Where several columns could hold the answers, keep those that do."""
    label, labels, answer = at["label"], at["labels"], at["answer"]
    # Beside a label, a `response` that is not yes or no is what the workers were shown.
    if label is not None and answer is not None and "answer" not in named:
        is_shown = header_key(table.headers[answer]) != "answer" and not is_yes_no(
            table[answer], 0.5
        )
        at["answer"] = answer = None if is_shown else answer
    other = label if answer is None else answer
    if labels is None or other is None:
        return
    plain = [c for c in (labels, other) if header_key(table.headers[c]) in at]
    if named & {"label", "answer"} or plain == [other]:
        at["labels"] = None
    elif plain == [labels]:
        at["label"] = at["answer"] = None
    else:
        raise InputError(
            f"{table.name} could hold its answers in column {table.title(other)} or "
            f"{table.title(labels)}: leave one out with {option('ignore_columns')}."
        )


def _lacks_header(rows: Rows, name: Any, reading: Reading) -> bool:
    """Whether the first row is an answer, as it is if its cells come up again below it."""
    if reading.layout in ("headerless", "wide", "by-worker"):
        return reading.layout == "headerless"
    if reading.columns and all(str(column).isdigit() for column in reading.columns.values()):
        return True
    if wide.is_qualtrics(rows[2:3]):
        return False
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
        f"The first row of {name} looks like answers and not headers: pass "
        f"{option('layout', 'headerless')} if its columns are worker, task, label, "
        f"{option('layout', 'wide')} if that row names the workers, or "
        f"{option('layout', 'by-worker')} if it names the tasks."
    )


def _read_headerless(table: Table, reading: Reading) -> Part:
    columns = [column for column, header in table.headers.items() if header != ""]
    numbers = {role: str(name) for role, name in reading.columns.items() if str(name).isdigit()}
    defaults = {role: n for role, n in HEADERLESS.items() if n not in numbers.values()}
    by_number = {
        str(table.headers[c] + 1 if table.has_header else table.headers[c]): c for c in columns
    }
    at = {role: by_number.get(number) for role, number in (defaults | numbers).items()}
    reading.used |= {(f"{role}_column", None) for role in numbers if at[role] is not None}
    if reading.layout == "headerless":
        reading.use("layout")
    task, worker = at.pop("task", None), at.pop("worker", None)
    if task is None or worker is None or at.get("label") is None:
        names = ", ".join(option(f"{role}_column") for role in ("worker", "task", "label"))
        raise InputError(
            f"{table.name} has no header, so it needs the columns worker, task, label, or their "
            f"numbers in {names}."
        )
    at.pop("id", None)
    return _read_rows(table, long.Columns(task, worker, **at), reading, "a table with no header")


def _from_answers(answers: Answers, reading: Reading) -> Part:
    if answers.graded and not reading.ratings:
        raise InputError(f"These answers rate each label, so pass {option('method', 'ordinal')}.")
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
