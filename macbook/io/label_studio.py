"""Label Studio's JSON: its exports as tables, and batches of questions out."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any
from xml.sax.saxutils import quoteattr

import pandas as pd

from macbook.errors import InputError
from macbook.io.reading import Reading
from macbook.io.tables.cells import show
from macbook.io.tables.files import PathLike
from macbook.io.tables.records import from_records, is_objects
from macbook.io.tables.table import Table
from macbook.io.writing import write_atomically

STATE, GOLD = "annotation_state", "groundtruth"
IMPORTED = {"data", "id", "meta", "predictions"}
MEDIA = {"Image": "jpe?g|png|gif|webp|bmp|svg|avif", "Audio": "wav|mp3|ogg|flac|m4a"}
# Label Studio replaces $name by a field of the task, and XML cannot hold control characters.
UNSAFE = re.compile(r"\$[\w\[\].{}]|[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def is_label_studio(items: Any) -> bool:
    """Whether a JSON value is a list of Label Studio's tasks, as exported or to be imported."""

    def is_task(item: Any) -> bool:
        if not isinstance(item, dict) or not isinstance(item.get("data"), dict):
            return False
        found = item.get("annotations") or item.get("completions") or []
        is_own = is_objects(found) and bool(found[0].keys() & {"result", "completed_by"})
        return is_own or (
            not found and bool({"annotations"} <= item.keys() or item.keys() <= IMPORTED)
        )

    return isinstance(items, list) and all(map(is_task, items))


def read_label_studio(items: list[Any], name: str, reading: Reading) -> Table:
    """An export or an import as a table, with a row for each annotation or unannotated task."""
    try:
        rows = [(number, row) for number, item in enumerate(items, 1) for row in _rows(item)]
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{name} starts as a Label Studio export does, but is damaged.") from error
    if _were_imported(rows):
        reading.notes.append(
            f"{name}: annotations marked as ground truth were read as answers, since Label Studio "
            "marks all that are imported."
        )
        rows = [(n, row | {STATE: "given"} if row[STATE] == GOLD else row) for n, row in rows]
    # A first row, later dropped, gives even an empty list the columns that mark an export.
    marks = dict.fromkeys(["id", "completed_by", STATE])
    marks |= {} if any(row["result"] for _, row in rows) else {"result.answer": None}
    table = from_records([marks, *(row for _, row in rows)], name)
    cells = table.cells.iloc[1:].set_axis([number for number, _ in rows])
    return replace(table, cells=cells, row_word="item")


def _were_imported(rows: list[tuple[int, dict[str, Any]]]) -> bool:
    """A task has one truth at most, and a project with nothing but truths has no answers."""
    marked = [(number, row["completed_by"]) for number, row in rows if row[STATE] == GOLD]
    has_answers = any(row[STATE] == "given" and row["result"] for _, row in rows)
    has_several = len({number for number, _ in marked}) < len(marked)
    return has_several or (not has_answers and len({account for _, account in marked}) > 1)


def _rows(item: dict[str, Any]) -> Iterator[dict[str, Any]]:
    task = {"data": {**item["data"]}} | {key: item.get(key) for key in ("id", "file_upload")}
    for annotation in item.get("annotations") or item.get("completions") or [{}]:
        account = annotation.get("completed_by")
        results: dict[str, list[Any]] = defaultdict(list)
        if isinstance(account, dict):
            account = account.get("email") or account.get("id")
        for entry in annotation.get("result") or []:
            results[str(entry.get("from_name"))] += [entry["value"]] if "value" in entry else []
        state = GOLD if annotation.get("ground_truth") else "given"
        state = "cancelled" if annotation.get("was_cancelled") else state
        yield task | {"completed_by": account, STATE: state, "result": results}


def write_label_studio(batch: pd.DataFrame, path: PathLike, *, graded: bool = False) -> None:
    """Write a batch of questions as a Label Studio import.

    Parameters
    ----------
    batch : DataFrame
        ``task``, then ``worker`` unless it is left open, and ``label`` in multi-label work. Other
        columns, such as a text to show, go into each task's data.
    path : path
    graded : bool
        Whether each label is to be rated, and not answered with yes or no.
    """
    items = []
    for row in batch.drop(columns="answer", errors="ignore").to_dict("records"):
        data = {"worker": ""} | {str(key): "" if pd.isna(v) else v for key, v in row.items()}
        data |= {key: str(data[key]) for key in ("task", "worker", "label") if key in data}
        question = "Which class is {task}?"
        if "label" in data:
            question = (
                "How far does {label} apply to {task}?"
                if graded
                else "Does {label} apply to {task}?"
            )
        items.append({"data": {"question": question.format_map(data)} | data})
    with write_atomically(path) as draft:
        text = json.dumps(items, ensure_ascii=False, indent=1, default=str)
        draft.write_text(f"{text}\n", encoding="utf-8")


def label_studio_config(classes: Iterable[Any] | None = None, shown: Iterable[str] = ()) -> str:
    """The labelling interface for an import: a choice among ``classes``, or else yes or no.

    The batch's columns that ``shown`` names appear as text above the question. If it is a table of
    those columns, one that holds links to pictures or sounds shows the pictures or sounds.
    """
    lines = ["<View>"]
    for field in [*(field for field in shown if field != "question"), "question"]:
        if not re.fullmatch(r"\w+", field, re.ASCII):
            raise InputError(
                f"Label Studio cannot show the column {show(field)}: rename it with only letters, "
                "digits and underscores."
            )
        cells = shown.get(field, ()) if isinstance(shown, pd.DataFrame | Mapping) else ()
        lines.append(f'  <{_tag(field, [*filter(None, cells)])} name="{field}" value="${field}"/>')
    lines.append('  <Choices name="answer" toName="question" choice="single" required="true">')
    for name in map(str, ("yes", "no") if classes is None else classes):
        if UNSAFE.search(name):
            raise InputError(
                f"Label Studio cannot show the class {show(name)}: rename it without a control "
                "character or a $ before a word, or write the batch as .csv or .xlsx."
            )
        lines.append(f"    <Choice value={quoteattr(name)}/>")
    return "\n".join([*lines, "  </Choices>", "</View>", ""])


def _tag(field: str, cells: list[Any]) -> str:
    if cells and all(re.match(r"\w+://|/|data:", str(cell)) for cell in cells):
        for tag, endings in MEDIA.items():
            link = re.compile(rf"\.({endings})($|[?#])|^data:{tag}/", re.IGNORECASE)
            if tag.lower() in field.lower() or any(link.search(str(cell)) for cell in cells):
                return tag
    return "Text"
