"""From a table of answers to the reader for its layout."""

import re
from dataclasses import replace
from typing import Any

from macbook.errors import InputError, option
from macbook.io.layouts import long, survey, votes, wide
from macbook.io.layouts.exports import read_export, recognise
from macbook.io.layouts.part import Part
from macbook.io.layouts.signs import check_columns_are_workers
from macbook.io.layouts.values import is_label_answers, is_yes_no
from macbook.io.reading import Reading
from macbook.io.tables.cells import looks_like_ids
from macbook.io.tables.headers import KNOWN, PLAIN_TABLE, Rows, header_key
from macbook.io.tables.table import Table

HEADERLESS = {"worker": "1", "task": "2", "label": "3", "gold": "4"}
RATINGS = ("rating", "grade", "score", "stars", "intensity")
NUMBERED_WORKER = re.compile(r"(annotator|worker|rater|coder)\d+")


def read_by_layout(table: Table, reading: Reading, person: str, *, is_alone: bool) -> Part:
    """The answers in a table. ``person`` is the worker's name if the table is one worker's."""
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

    table = votes.with_listed_votes(table, reading)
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
    is_named = layout in ("wide", "by-worker", "counts")
    if reading.worker_from_file and not is_named:
        task = first_ids(table) if task is None else task
        table, worker = long.with_file_worker(table, worker, person, reading)

    # A batch is read by its headers, even beside files whose layout the user has named.
    if task is not None and worker is not None and (has_values or not is_named):
        at |= {role: table.find(role) for role in ("status", "answers_so_far")}
        columns = long.Columns(task, worker, **at)
        if table.map_keys == worker and columns.value is not None:
            return _read_map(table, columns, columns.value, reading)
        return _read_rows(table, columns, reading, "a row for each answer")
    is_survey = survey.is_known_survey(table) and not (layout or has_values or "task" in named)
    if is_named and (layout != "wide" or worker is None or "worker" not in named):
        reading.use("layout")
    if layout == "by-worker" or is_survey:
        return survey.read_by_worker(table, reading, "" if is_alone else f"{person} ")
    if layout == "counts":
        return wide.read_counts(table, task, at["gold"], reading)
    if worker is None or (layout == "wide" and "worker" not in named):
        if question := _question_columns(table, task, at["label"], at["gold"], reading):
            return wide.read_by_question(table, *question, at["gold"], reading)
        if not (has_values or layout) and survey.looks_like_survey(table, task):
            raise InputError(
                f"{table.name} looks like a survey's results: pass {option('layout', 'by-worker')} "
                f"if each row is one worker, or {option('layout', 'wide')} if each row is one task."
            )
        if layout == "wide" or not (has_values or layout):
            return wide.read_wide(table, task, at["gold"], reading)
    raise _lacks_ids(table, task, worker, [c for c in at.values() if c is not None], reading)


def first_ids(table: Table) -> int | None:
    """In one worker's table, the first column if it tells the rows apart. Row numbers come last."""
    columns = [c for c in table.others() if header_key(table.headers[c]) not in KNOWN]
    if not columns or table[columns[0]].nunique() <= len(table.cells) / 2:
        return None
    first, *rest = columns
    numbers = votes.whole_numbers(table[first])
    counts_rows = table.headers[first] == "" and (numbers[1:] - numbers[:-1] == 1).all()
    return rest[0] if counts_rows and rest and looks_like_ids(table[rest[0]]) else first


def _lacks_ids(
    table: Table, task: int | None, worker: int | None, used: list[int], reading: Reading
) -> InputError:
    role = "task" if task is None else "worker"
    ways = [f"name it with {option(role + '_column')}"]
    if task is None:
        likely = [] if worker is None else long.likely_tasks(table, worker, table.others(*used))
        header = table.headers[likely[0]] if likely else None
        ways = [f"name it with {option('task_column', header)} (once for each, if several do)"]
        ways += [f"pass {option('layout', 'by-worker')} if each row is one worker"] * (not used)
    if worker is None:
        ways += [f"pass {option('worker_from_file', True)} if each file is one worker"]
        if any(votes.lists_in(table, column, reading) for column in used):
            ways += [f"pass {option('layout', 'votes')} if each cell lists a task's votes"]
    what = f"{role} {reading.columns[role]!r}" if role in reading.columns else role
    return InputError(f"{table.lacks(what, ', or '.join(ways))} {PLAIN_TABLE}")


def _read_map(table: Table, at: long.Columns, value: int, reading: Reading) -> Part:
    """Like the columns of a wide table, the keys of a map may be workers, tasks or classes."""
    cells = table.cells[[at.task, at.worker, value]].set_axis(["id", "name", "value"], axis=1)
    if reading.layout in ("wide", "by-worker", "counts"):
        reading.use("layout")
    else:
        check_columns_are_workers(cells.dropna(), table.name, may_be_turned=True)
    if reading.layout == "counts":
        table.describe(reading, "counts of votes", [], task=at.task, classes=at.worker)
        return votes.counted_votes(table, at.task, cells.dropna(), reading)
    if reading.layout == "by-worker":
        at = replace(at, task=at.worker, worker=at.task)
    return _read_rows(table, at, reading, "a map of answers")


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


def lacks_header(rows: Rows, name: Any, reading: Reading) -> bool:
    """Whether the first row is an answer, as it is if its cells come up again below it."""
    if reading.layout in ("headerless", "wide", "by-worker", "counts"):
        return reading.layout == "headerless"
    named = [*reading.columns.values(), *reading.task_parts]
    if named and all(str(column).isdigit() for column in named):
        return True
    if survey.has_import_ids(rows[2:3]) or "responseid" in map(header_key, rows[0]):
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
    columns = [c for c in table.others(table.roles.get("task")) if table.headers[c] != ""]
    numbers = {role: str(name) for role, name in reading.columns.items() if str(name).isdigit()}
    taken = {*numbers.values(), *map(str, reading.task_parts)}
    defaults = {role: n for role, n in HEADERLESS.items() if n not in taken}
    by_number = {
        str(table.headers[c] + 1 if table.has_header else table.headers[c]): c for c in columns
    }
    at = {role: by_number.get(number) for role, number in (defaults | numbers).items()}
    reading.used |= {(f"{role}_column", None) for role in numbers if at[role] is not None}
    if reading.layout == "headerless":
        reading.use("layout")
    task, worker = table.roles.get("task", at.pop("task", None)), at.pop("worker", None)
    if task is None or worker is None or at.get("label") is None:
        names = ", ".join(option(f"{role}_column") for role in ("worker", "task", "label"))
        raise InputError(
            f"{table.name} has no header, so it needs the columns worker, task, label, or their "
            f"numbers in {names}."
        )
    at.pop("id", None)
    return _read_rows(table, long.Columns(task, worker, **at), reading, "a table with no header")
