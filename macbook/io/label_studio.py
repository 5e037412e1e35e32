"""Label Studio's JSON: its exports in, and batches of questions out."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.sax.saxutils import quoteattr

import pandas as pd

from macbook.errors import InputError
from macbook.io.atomic import write_atomically
from macbook.io.cells import fold, show, show_all, trim, yes_or_no
from macbook.io.files import PathLike
from macbook.io.headers import NAMES, header_key
from macbook.io.options import ReadOptions
from macbook.io.part import Kind, Part, State

FIELDS = ["row", "task", "worker", "label", "value", "state", "answers_so_far"]
Item = dict[str, Any]


def read_label_studio(items: Any, name: str, options: ReadOptions) -> Part:
    """An export, or an import file of ours, whose questions are all pending."""
    items = [items] if isinstance(items, dict) else items
    try:
        control = _choose_control(items, name, options)
        records = [
            (number, *record)
            for number, item in enumerate(items, start=1)
            for record in _read_item(item, f"{name}, item {number}", control, options)
        ]
        tasks = [_task(item, name, options) for item in items]
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{name} is not a Label Studio export: choose JSON, not JSON-MIN, to get a list of "
            "tasks that each have 'data' and 'annotations'."
        ) from error

    rows = pd.DataFrame(records, columns=FIELDS, dtype=object).set_index("row")
    rows = rows.astype({"state": int, "answers_so_far": float})
    asks_label = rows["label"].notna()
    if asks_label.any() and not asks_label.all():
        raise InputError(f"{name} mixes questions about one label with others: export them apart.")
    notes: tuple[str, ...] = ()
    if truths := int((rows["state"] == State.GOLD).sum()):
        notes = (f"{name}: annotations marked as ground truth ({truths}) count as gold only.",)
    return Part(
        name,
        Kind.YES_NO if asks_label.any() else Kind.TICKS,
        rows if asks_label.any() else rows.drop(columns="label"),
        place="item {}",
        tasks=pd.Series(tasks, index=range(1, len(tasks) + 1), dtype=object),
        notes=notes,
    )


def _annotations(item: Item) -> list[Item]:
    return item.get("annotations") or item.get("completions") or []


def _choices(annotation: Item) -> list[Item]:
    return [
        entry for entry in annotation.get("result") or [] if "choices" in entry.get("value", {})
    ]


def _choose_control(items: list[Item], name: str, options: ReadOptions) -> str | None:
    annotations = [annotation for item in items for annotation in _annotations(item)]
    controls = sorted({str(entry.get("from_name")) for a in annotations for entry in _choices(a)})
    wanted = options.label_column or options.answer_column
    chosen = [control for control in controls if wanted and fold(control) == fold(wanted)]
    if not chosen and len(controls) > 1:
        raise InputError(
            f"{name} has the choices {show_all(controls)}: pick one with --label-column."
        )
    if not controls and any(annotation.get("result") for annotation in annotations):
        raise InputError(f"{name} has no Choices, the only kind of annotation that is read.")
    return next(iter(chosen or controls), None)


def _task(item: Item, name: str, options: ReadOptions) -> str:
    """The user's own id if the data holds one, since Label Studio renumbers tasks on import."""
    data = {header_key(key): value for key, value in item["data"].items()}
    named = [] if options.task_column is None else [header_key(options.task_column)]
    keys = [*named, *(key for group in NAMES["task"] for key in sorted(group))]
    for value in (*map(data.get, keys), item.get("id")):
        if (task := _text(value)) is not None:
            return task
    raise InputError(f"{name} has a task with no id: name a field of its data with --task-column.")


def _text(value: Any) -> str | None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if pd.isna(value) is True else trim(str(value))


def _read_item(
    item: Item, where: str, control: str | None, options: ReadOptions
) -> Iterator[tuple[Any, ...]]:
    data, task, annotations = item["data"], _task(item, where, options), _annotations(item)
    is_question = "task" in data and "worker" in data
    asked = _text(data["worker"]) if is_question else None
    label = _text(data.get("label")) if is_question else None
    if is_question and not annotations:
        yield task, asked, label, None, State.PENDING, data.get("answers_so_far")
    for annotation in annotations:
        worker = _worker(annotation, asked if len(annotations) == 1 else None, where)
        ticks = tuple(
            _text(tick)
            for entry in _choices(annotation)
            if str(entry.get("from_name")) == control
            for tick in entry["value"]["choices"]
        )
        value: Any = tuple(tick for tick in ticks if tick is not None)
        if annotation.get("was_cancelled") or (label is not None and not value):
            yield task, worker, label, None, State.SKIPPED, None
            continue
        if label is not None:
            value = yes_or_no(value[0]) if len(value) == 1 else None
            if value is None:
                raise InputError(f"{where}: {show(ticks)} is not a yes or no for {show(label)}.")
        state = State.GOLD if annotation.get("ground_truth") else State.ANSWERED
        yield task, worker, label, value, state, None


def _worker(annotation: Item, asked: str | None, where: str) -> str:
    """The worker to whom a batch put the question, unless the account shows it was another."""
    account = annotation.get("completed_by")
    if isinstance(account, dict):
        account = account.get("email") or account.get("id")
    account = _text(account)
    # An account's number or address cannot be matched to a name such as "ann".
    comparable = asked is not None and account is not None and "@" in asked and "@" in account
    worker = account if comparable else asked or account
    if worker is None:
        raise InputError(f"{where}: an annotation has no 'completed_by' to name its worker.")
    return worker


def write_label_studio(batch: pd.DataFrame, path: PathLike) -> None:
    """Write a batch of questions as a Label Studio import.

    Parameters
    ----------
    batch : DataFrame
        ``task``, then ``worker`` unless it is left open, and ``label`` in multi-label work. Other
        columns, such as a text to show, go into each task's data.
    path : path
    """
    items = []
    for row in batch.drop(columns="answer", errors="ignore").to_dict("records"):
        data = {"worker": ""} | {str(key): "" if pd.isna(v) else v for key, v in row.items()}
        data |= {key: str(data[key]) for key in ("task", "worker", "label") if key in data}
        question = (
            f"Does {data['label']} apply to {data['task']}?"
            if "label" in data
            else f"Which class is {data['task']}?"
        )
        items.append({"data": {"question": question} | data})
    with write_atomically(path) as draft:
        text = json.dumps(items, ensure_ascii=False, indent=1, default=str)
        draft.write_text(f"{text}\n", encoding="utf-8")


def label_studio_config(classes: Iterable[Any] | None = None, shown: Iterable[str] = ()) -> str:
    """The labelling interface for an import: a choice among ``classes``, or else yes or no.

    The batch's columns that ``shown`` names appear as text above the question.
    """
    fields = [field for field in shown if field != "question"] + ["question"]
    for field in fields:
        if not re.fullmatch(r"\w+", field, re.ASCII):
            raise InputError(
                f"Label Studio cannot show the column {show(field)}: rename it with only letters, "
                "digits and underscores."
            )
    names = ("yes", "no") if classes is None else classes
    lines = [
        "<View>",
        *(f'  <Text name="{field}" value="${field}"/>' for field in fields),
        '  <Choices name="answer" toName="question" choice="single" required="true">',
        *(f"    <Choice value={quoteattr(str(name))}/>" for name in names),
        "  </Choices>",
        "</View>",
    ]
    return "".join(f"{line}\n" for line in lines)
