"""Tables with a row for each worker and a column for each task, as survey tools write them."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from macbook.io.layouts.part import Part
from macbook.io.layouts.values import blank_out
from macbook.io.layouts.wide import guess_ids, is_index, read_cells
from macbook.io.reading import Reading
from macbook.io.tables.cells import fold, looks_like_times, map_distinct, object_array
from macbook.io.tables.headers import REMARKS, header_key
from macbook.io.tables.table import Table
from macbook.wording import counted

# What Google Forms, Microsoft Forms and Qualtrics put beside the questions.
RESPONDENTS = ("emailaddress", "email", "responseid", "respondentid", "respondent", "participant")
SURVEY_FIELDS = re.compile(
    r"timestamp|(start|end|recorded|completion|lastmodified)(date|time)|(total)?(score|points)|id"
    r"|status|ipaddress|progress|durationinseconds|finished|recipient.*|externalreference|name"
    rf"|location(lat|long)itude|distributionchannel|userlanguage|{'|'.join(RESPONDENTS)}"
)
QUIZ_MARKS = ("Points - ", "Feedback - ")
# In Qualtrics's ids, these endings mark a question's free text, timing or order of display.
SIDE_FIELDS = re.compile(r"TEXT|CLICK|SUBMIT|_DO\b")
# Qualtrics's numeric status adds 1 for a preview, 2 for a test and 8 for spam.
NOT_REAL = 0b1011


def is_known_survey(table: Table) -> bool:
    """Whether the headers are those of Qualtrics or Microsoft Forms."""
    marks = [("responseid", "startdate"), ("responseid", "status"), ("starttime", "completiontime")]
    return any(all(table.matching({mark}) for mark in pair) for pair in marks)


def looks_like_survey(table: Table, task: int | None) -> bool:
    """Whether the headers are questions, or the rows start with a time or a respondent."""
    headers = [str(header) for header in table.headers.values() if header != ""]
    asks = sum(bool(re.fullmatch(r".*\?.*|Q\d+(_\d+)?", header)) for header in headers)
    if asks > 1 or table.matching({"responseid", "respondentid", "starttime"}):
        return True
    is_timed = any(looks_like_times(table[column]) for column in table.others()[:2])
    return task is None and (is_timed or bool(table.matching(RESPONDENTS)))


def has_import_ids(row: object) -> bool:
    """Below its header, Qualtrics puts the questions' texts and then, in CSV, their ids."""
    return '{"ImportId"' in str(row)


def read_by_worker(table: Table, reading: Reading, prefix: str) -> Part:
    """Read a survey. Workers who only have a number get the ``prefix``, since files count anew."""
    table, fields, wording = _without_qualtrics_rows(table, reading)
    for column, header in table.headers.items():
        key = header_key(header)
        is_field = SURVEY_FIELDS.fullmatch(key) or key in REMARKS or looks_like_times(table[column])
        fields |= {column} if is_field or str(header).startswith(QUIZ_MARKS) else set()
    worker = table.find("worker", reading)
    if worker is None:
        named = [c for key in (*RESPONDENTS, "name", "id") for c in table.matching({key})]
        named = [column for column in named if _tells_people_apart(table, column)]
        worker = named[0] if named else guess_ids(table.without(fields), None)
        if prefix and (worker is None or header_key(table.headers[worker]) == "id"):
            numbers = range(len(table.cells)) if worker is None else table[worker]
            table = table.with_role(
                "worker", object_array([f"{prefix}{n}" for n in numbers]), "row"
            )
            worker = table.roles["worker"]
    left = [column for column in table.others(worker) if column in fields]
    columns = [c for c in table.others(worker, *left) if not is_index(table, c, worker)]
    table = blank_out(table, columns, reading)
    left += _about_respondent(table, {column: wording.get(column) for column in columns})
    columns = [column for column in columns if column not in left]
    table = _numbered_apart(table, columns)
    table.describe(reading, "a row for each worker", left, worker=worker, tasks=columns)
    return read_cells(table, worker, columns, "worker", reading)


def _tells_people_apart(table: Table, column: int) -> bool:
    """An anonymous form has the same word, in the form's language, in every cell."""
    names = set(map(fold, table[column].unique()))
    is_one_word = len(names) == 1 < len(table.cells)
    return bool(table[column].notna().all()) and "anonymous" not in names and not is_one_word


def _about_respondent(table: Table, wording: dict[int, Any]) -> list[int]:
    """Questions, such as one on age, that are worded unlike most and get answers unlike theirs."""
    opening = {c: re.sub(r"\d+", "", str(text)).split()[:3] for c, text in wording.items()}
    for words, n in Counter(map(tuple, opening.values())).most_common(1):
        # Shorter headers are names, such as those of pictures, and their likeness shows nothing.
        if len(usual := list(words)) == 3 and 3 * n > 2 * len(opening) and n > 3:
            tasks = [column for column in opening if opening[column] == usual]
            classes = set(map(fold, table.cells[tasks].stack().dropna().unique()))
            return [
                column
                for column in opening
                if opening[column] != usual
                and table[column].dropna().map(fold).isin(classes).mean() <= 0.75
            ]
    return []


def _numbered_apart(table: Table, columns: list[int]) -> Table:
    """A form may ask the very same question about each picture, so such headers get a number."""
    uses, seen = Counter(table.headers[column] for column in columns), Counter[Any]()
    headers = dict(table.headers)
    for column in columns:
        if uses[header := headers[column]] > 1 and header != "":
            seen[header] += 1
            headers[column] = f"{header} ({seen[header]})"
    return replace(table, headers=headers)


def _without_qualtrics_rows(table: Table, reading: Reading) -> tuple[Table, set[int], Any]:
    """The real responses, the columns that are no questions, and each column's wording."""
    response, top = table.matching({"responseid"}), table.cells.head(2)
    is_ids = np.array([has_import_ids(row) for row in top.to_numpy().tolist()], dtype=bool)
    is_question: dict[int, bool] = {}
    n_rows = 0
    if is_ids.any():
        n_rows, ids = int(is_ids.argmax()) + 1, top[is_ids].iloc[0].map(str)
        is_question = {column: "QID" in ids[column] for column in table.headers}
        closed = {c: asks and not SIDE_FIELDS.search(ids[c]) for c, asks in is_question.items()}
        is_question = closed if any(closed.values()) else is_question
    elif response and len(top) and _is_header_again(table, response[0]):
        # A question has its text below its header, and an embedded field has its name again.
        n_rows, texts = 1, top.iloc[0].map(header_key)
        is_question = {c: texts[c] != header_key(header) for c, header in table.headers.items()}
    table = replace(table, cells=table.cells.iloc[n_rows:])
    if response and (status := table.named("status")) is not None:
        is_trial = map_distinct(table[status], _is_trial).eq(True).to_numpy()
        table = replace(table, cells=table.cells[~is_trial])
        if is_trial.any():
            rows = counted(int(is_trial.sum()), "row")
            reading.notes.append(f"{table.name}: {rows} of previews, tests or spam left out.")
    fields = {column for column, asks in is_question.items() if not asks}
    wording = top.iloc[0] if n_rows > is_ids.any() else table.headers
    return table, fields if any(is_question.values()) else set(), wording


def _is_header_again(table: Table, response: int) -> bool:
    first, *others = map(str, table[response].head(2))
    is_like_others = first.startswith("R_") or not any(cell.startswith("R_") for cell in others)
    return header_key(first) == "responseid" or not is_like_others


def _is_trial(status: Any) -> bool:
    word = fold(status)
    return bool(int(word) & NOT_REAL if word.isdecimal() else re.search("preview|test|spam", word))
