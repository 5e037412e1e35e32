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
from macbook.io.tables.cells import show
from macbook.io.tables.files import PathLike
from macbook.io.tables.sources import from_records
from macbook.io.tables.table import Table
from macbook.io.writing import write_atomically

MEDIA = {"Image": "jpe?g|png|gif|webp|bmp|svg|avif", "Audio": "wav|mp3|ogg|flac|m4a"}
# Label Studio replaces $name by a field of the task, and XML cannot hold control characters.
UNSAFE = re.compile(r"\$[\w\[\].{}]|[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read_label_studio(items: Any, name: str) -> Table:
    """An export or an import as a table, with a row for each annotation or unannotated task."""
    try:
        items = [items] if isinstance(items, dict) else items
        rows = [(number, row) for number, item in enumerate(items, 1) for row in _rows(item)]
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{name} is not a Label Studio export: choose JSON, not JSON-MIN, to get a list of "
            "tasks that each have 'data' and 'annotations'."
        ) from error
    # A first row, later dropped, gives even an empty list the columns that mark an export.
    marks = dict.fromkeys(["id", "completed_by", "annotation_state"])
    marks |= {} if any(row["result"] for _, row in rows) else {"result.answer": None}
    table = from_records([marks, *(row for _, row in rows)], name)
    cells = table.cells.iloc[1:].set_axis([number for number, _ in rows])
    return replace(table, cells=cells, row_word="item")


def _rows(item: dict[str, Any]) -> Iterator[dict[str, Any]]:
    task = {"data": {**item["data"]}} | {key: item.get(key) for key in ("id", "file_upload")}
    for annotation in item.get("annotations") or item.get("completions") or [{}]:
        account = annotation.get("completed_by")
        results: dict[str, list[Any]] = defaultdict(list)
        if isinstance(account, dict):
            account = account.get("email") or account.get("id")
        for entry in annotation.get("result") or []:
            results[str(entry.get("from_name"))] += [entry["value"]] if "value" in entry else []
        state = "groundtruth" if annotation.get("ground_truth") else "given"
        state = "cancelled" if annotation.get("was_cancelled") else state
        yield task | {"completed_by": account, "annotation_state": state, "result": results}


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
