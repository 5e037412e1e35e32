"""Tables with a column for each worker, or a column for each task."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from macbook.errors import InputError, option
from macbook.io.layouts.long import part_of
from macbook.io.layouts.part import Kind, Part, State
from macbook.io.layouts.sets import holds_sets, read_sets
from macbook.io.layouts.values import blank_out, melt_yes_no, read_label_answers, refuse_nested
from macbook.io.limits import MAX_ANSWERS, check_limit
from macbook.io.reading import Reading
from macbook.io.tables.cells import fold, show
from macbook.io.tables.headers import REMARKS, header_key
from macbook.io.tables.table import Table

# What Google Forms, Microsoft Forms and Qualtrics put beside the questions.
RESPONDENTS = ("emailaddress", "email", "responseid", "respondentid", "respondent", "participant")
SURVEY_FIELDS = re.compile(
    r"timestamp|(start|end|recorded|completion|lastmodified)(date|time)|(total)?(score|points)|id"
    r"|status|ipaddress|progress|durationinseconds|finished|recipient.*|externalreference|name"
    rf"|location(lat|long)itude|distributionchannel|userlanguage|{'|'.join(RESPONDENTS)}"
)
TIME_OF_DAY = re.compile(r"\d[-/.]\d.*[ T]\d\d?:\d\d")


def read_wide(table: Table, task: int | None, gold: int | None, reading: Reading) -> Part:
    """A row for each task. Unless the layout was named, its columns must look like workers."""
    remarks = table.matching(REMARKS)
    if reading.layout != "wide" and _looks_like_survey(table, task):
        raise InputError(
            f"{table.name} looks like a survey's results: pass {option('layout', 'by-worker')} if "
            f"each row is one worker, or {option('layout', 'wide')} if each row is one task."
        )
    task = _guess_ids(table.without(remarks), gold) if task is None else task
    columns = [c for c in table.others(task, gold, *remarks) if not _is_index(table, c, task)]
    table = blank_out(table, table.others(task), reading)
    lacks_ids = task is None or table[task].duplicated().mean() > 0.3
    if reading.layout != "wide" and (len(columns) < 2 or lacks_ids or not _agree(table, columns)):
        names = ", ".join(option(f"{role}_column") for role in ("task", "worker", "label"))
        raise InputError(
            f"The columns of {table.name} do not settle its layout: name them with {names}, or "
            f"pass {option('layout', 'wide')} (a column for each worker), "
            f"{option('layout', 'by-worker')} (a column for each task) or "
            f"{option('layout', 'headerless')} (worker, task, label)."
        )
    table.describe(reading, "a row for each task", remarks, task=task, workers=columns, gold=gold)
    return _melt(table, task, columns, gold, ("task", "worker"), reading)


def read_by_worker(table: Table, reading: Reading) -> Part:
    """A row for each worker and a column for each task, as survey tools write."""
    keys = {column: header_key(header) for column, header in table.headers.items()}
    fields = [c for c, key in keys.items() if SURVEY_FIELDS.fullmatch(key) or key in REMARKS]
    if is_qualtrics(table.cells.iloc[1:2].to_numpy()):
        table = replace(table, cells=table.cells.iloc[2:])
    worker = table.find("worker", reading)
    if worker is None:
        filled = [c for key in (*RESPONDENTS, "name", "id") for c in table.matching({key})]
        filled = [column for column in filled if table[column].notna().all()]
        worker = filled[0] if filled else _guess_ids(table.without(fields), None)
    left = [column for column in fields if column != worker]
    columns = [c for c in table.others(worker, *left) if not _is_index(table, c, worker)]
    table.describe(reading, "a row for each worker", left, worker=worker, tasks=columns)
    table = blank_out(table, columns, reading)
    return _melt(table, worker, columns, None, ("worker", "task"), reading)


def is_qualtrics(third_row: object) -> bool:
    """Below its header, Qualtrics puts the questions' texts and then their ids."""
    return '{"ImportId"' in str(third_row)


def read_by_question(
    table: Table, task: int, label: int, gold: int | None, reading: Reading
) -> Part:
    """A row for each task and label, and a column of yes or no for each worker."""
    left = [*table.matching(REMARKS), *(c for c in table.others(task) if _is_index(table, c, task))]
    columns = table.others(task, label, gold, *left)
    _check_headers(table, columns, "worker")
    table = blank_out(table, table.others(task, label), reading)
    for column, role in ((task, "task"), (label, "label")):
        table.refuse(table[column].isna(), column, f"the {role} is blank")
    asked = pd.DataFrame({"task": table.ids(task, reading), "label": table[label]})
    rows = melt_yes_no(table, columns, asked.assign(state=State.ANSWERED), "worker", reading)
    if gold is not None:
        truths = asked.assign(value=read_label_answers(table, gold, reading), state=State.GOLD)
        rows = pd.concat([rows, truths.dropna()])
    roles = {"task": task, "label": label, "workers": columns, "gold": gold}
    table.describe(reading, "a row for each task and label", left, **roles)
    names = {"tasks": asked["task"], "workers": [table.headers[column] for column in columns]}
    return part_of(table, task, Kind.YES_NO, rows, reading, choices=table[label].unique(), **names)


def _melt(
    table: Table,
    ids: int | None,
    columns: list[int],
    gold: int | None,
    roles: tuple[str, str],
    reading: Reading,
) -> Part:
    """Each filled cell as an answer. ``roles`` says what the rows and the columns stand for."""
    if ids is None:
        names = pd.Series(np.arange(len(table.cells)), index=table.cells.index)
        reading.notes.append(
            f"{table.name} names no {roles[0]}s, so its rows were numbered from 0."
        )
    else:
        names, has_answers = table.ids(ids, reading), table.cells[columns].notna().any(axis=1)
        table.refuse(names.isna() & has_answers, ids, f"the {roles[0]} is blank")
    _check_headers(table, columns, roles[1])
    _check_values(table, columns, roles[0], reading)

    cells = table.cells[columns].to_numpy(dtype=object)
    row, column = np.nonzero(pd.notna(cells))
    check_limit(len(row), MAX_ANSWERS, table.name, "answers")
    headers = np.array([table.headers[column] for column in columns], dtype=object)
    found = {
        roles[0]: names.to_numpy()[row],
        roles[1]: headers[column],
        "value": cells[row, column],
    }
    rows = pd.DataFrame(found, table.cells.index[row], dtype=object).assign(state=State.ANSWERED)
    if gold is not None:
        truths = pd.DataFrame({"task": names, "value": table[gold], "state": State.GOLD})
        rows = pd.concat([rows, truths.dropna()])

    kind = Kind.CLASS
    if holds_sets(rows["value"], table.name, reading, (option("separator"), option("classes"))):
        kind, rows["value"] = Kind.SET, read_sets(rows["value"], table.name, reading).to_numpy()
    if roles[0] == "task":
        return part_of(table, ids, kind, rows, reading, tasks=names.dropna(), workers=[*headers])
    tasks = pd.Series(headers, index=[1] * len(headers), dtype=object)
    return part_of(table, None, kind, rows, reading, tasks=tasks)


def _looks_like_survey(table: Table, task: int | None) -> bool:
    headers = [str(header) for header in table.headers.values() if header != ""]
    asks = sum(bool(re.fullmatch(r".*\?.*|Q\d+(_\d+)?", header)) for header in headers)
    if asks > 1 or table.matching({"responseid", "respondentid", "starttime"}):
        return True
    first = table.cells.iloc[:1].to_numpy().ravel().tolist()[:2]
    is_timed = any(TIME_OF_DAY.search(str(cell)) for cell in first)
    return task is None and (is_timed or bool(table.matching(RESPONDENTS)))


def _is_index(table: Table, column: int, ids: int | None) -> bool:
    """Whether this is an unnamed column before the ids, such as pandas and R write."""
    return column <= (ids or 0) and table.headers[column] == ""


def _guess_ids(table: Table, gold: int | None) -> int | None:
    """The first column if it holds ids and not answers, or else an unnamed index before it."""
    columns = table.others(gold)
    index = columns.pop(0) if columns and _is_index(table, columns[0], None) else None
    if not columns:
        return index
    first = _spellings(table, columns[0])
    answers = {value for column in columns[1:] for value in _spellings(table, column)}
    # Ids 0, 1, 2, ... may overlap the classes, but there are more of them.
    counts_rows = len(first) == len(table.cells) > max(len(answers), 2)
    is_ids = counts_rows or len(first - answers) > len(first) / 2
    is_ids &= table[columns[0]].notna().mean() > 0.5 and (index is None or len(first) > 2)
    has_ids_already = index is not None and not str(table[index].iloc[:1].sum()).isdigit()
    return columns[0] if is_ids and not has_ids_already else index


def _spellings(table: Table, column: int) -> set[str]:
    return set(map(fold, table[column].dropna().unique()))


def _agree(table: Table, columns: list[int]) -> bool:
    """Whether some class turns up in two columns."""
    used = [_spellings(table, column) for column in columns]
    return not any(used) or len(set().union(*used)) < sum(map(len, used))


def _check_headers(table: Table, columns: list[int], role: str) -> None:
    for column in columns:
        if table.headers[column] == "":
            table.refuse(table[column].notna(), column, f"{{}} stands under no {role}'s name")
    for name, count in Counter(table.headers[column] for column in columns).most_common(1):
        if count > 1:
            raise InputError(f"{table.name} has two columns for {role} {show(name)}: rename one.")


def _check_values(table: Table, columns: list[int], row_role: str, reading: Reading) -> None:
    used = {column: _spellings(table, column) for column in columns}
    spread = Counter(value for values in used.values() for value in values)
    for column in columns:
        refuse_nested(table, column)
        # All who answer one question may well agree on a class that no other question has.
        stands_out = is_foreign(used[column], spread) and (
            row_role == "task" or len(used[column]) > 2
        )
        if table[column].count() > 2 and stands_out and not (reading.classes or reading.separator):
            header = table.headers[column]
            raise InputError(
                f"{table.name}, column {table.title(column)}: its values are unlike the other "
                f"answers, so pass {option('ignore_columns', header)} or "
                f"{option(row_role + '_column', header)}, or list them with {option('classes')}."
            )


def is_foreign(values: set[str], spread: Counter[str]) -> bool:
    """Whether few of a column's ``values`` turn up in other columns, which ``spread`` counts."""
    shared = sum(spread[value] > 1 for value in values)
    return shared < len(values) / 4 and len(spread) > len(values)
