"""From several parts to one table of codes."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from macbook.answers import Answers
from macbook.arrays import Ints
from macbook.errors import InputError, option
from macbook.io.layouts.part import Kind, Part, State
from macbook.io.limits import MAX_ANSWERS, MAX_NUMBERS, check_limit
from macbook.io.names import encode_choices, encode_ids, join
from macbook.io.reading import Reading
from macbook.io.tables.cells import fold, map_distinct, yes_or_no


def settle_kinds(parts: list[Part], reading: Reading) -> tuple[list[Part], bool]:
    """The parts with their ticks read as classes or as sets, and whether work is multi-label."""
    # A file with only a header says nothing against the others.
    telling = [p for p in parts if len(p.rows)] or (
        [] if reading.classes or reading.labels else parts
    )
    single = [part.name for part in telling if part.kind is Kind.CLASS]
    if single:
        # Beside files of classes, a column headed `labels` with one name in each cell is one too.
        parts = [replace(p, kind=Kind.TICKS) if _sizes(p) == {1} else p for p in parts]
        telling = [part for part in telling if _sizes(part) != {1}]
    multi = [part.name for part in telling if part.kind in (Kind.YES_NO, Kind.SET)]
    multi += [option("labels")] * bool(reading.labels)
    single += [option("classes")] * bool(reading.classes and not (reading.ratings and multi))
    unticked = []
    for part in parts:
        if part.kind is Kind.TICKS:
            sizes = _sizes(part)
            multi += [part.name] * (max(sizes, default=0) > 1)
            single += [option("layout", "long")] * (
                reading.layout == "long" and max(sizes, default=0) > 1
            )
            unticked += [part.name] * (0 in sizes and not part.may_skip)
    if multi and single:
        raise InputError(
            f"{multi[0]} is for multi-label work but {single[0]} has one class per task: give "
            f"files of one kind, or pass {option('layout', 'sets')} if those classes are sets."
        )
    if unticked and not (multi or single or reading.layout):
        raise InputError(
            f"{unticked[0]} has answers with nothing ticked: pass {option('layout', 'sets')} if "
            f"that means that no label applies, or {option('layout', 'long')} if each task has one "
            "class and those were skipped."
        )
    multilabel = bool(multi) or (reading.layout == "sets" and not single)
    return [_settle(part, multilabel) for part in parts], multilabel


def _sizes(part: Part) -> set[int]:
    """How many labels the answers tick, in a part that holds sets or ticks."""
    if part.kind not in (Kind.SET, Kind.TICKS):
        return set()
    return set(map(len, part.in_state(State.ANSWERED, State.GOLD)["value"]))


def _settle(part: Part, multilabel: bool) -> Part:
    if part.kind is not Kind.TICKS and len(part.rows):
        return part
    if multilabel:
        return replace(part, kind=Kind.SET)
    values = map_distinct(part.rows["value"], lambda ticks: ticks[0] if ticks else None)
    empty = values.isna() & part.rows["state"].isin([State.ANSWERED, State.GOLD])
    states = np.where(empty, State.SKIPPED, part.rows["state"])
    return replace(part, kind=Kind.CLASS, rows=part.rows.assign(value=values, state=states))


def encode(parts: list[Part], multilabel: bool, reading: Reading) -> tuple[pd.DataFrame, Answers]:
    """Every row that is not gold, with each set spread over all the labels, and their names.

    The columns are ``task, worker, label, value, state, answers_so_far, part``. A code of -1 means
    a worker left open, every label at once, or no value.
    """
    tables = [part.rows[part.rows["state"] != State.GOLD] for part in parts]
    check_limit(size := sum(map(len, tables)), MAX_ANSWERS, "The answers", "rows")
    task_ids = join([t["task"] for t in tables] + [p.tasks for p in parts])
    worker_ids = join([t["worker"] for t in tables] + [p.workers for p in parts])
    task, tasks = encode_ids(task_ids, reading.exact_ids)
    worker, workers = encode_ids(worker_ids, reading.exact_ids)
    so_far = [t.get("answers_so_far", pd.Series(np.full(len(t), np.nan))) for t in tables]
    rows = pd.DataFrame(
        {
            "task": task[:size],
            "worker": worker[:size],
            "state": join([table["state"] for table in tables]).astype(np.int8),
            "answers_so_far": join(so_far).astype(np.float32),
            "part": np.repeat(np.arange(len(parts), dtype=np.int32), list(map(len, tables))),
        }
    )
    numbers = join([table.index.to_series() for table in tables])
    values = join([table["value"] for table in tables])
    answered = (rows["state"] == State.ANSWERED).to_numpy()
    extra = [choice for part in parts for choice in part.choices]

    def choices(mentions: np.ndarray, row_of: Ints, kind: str) -> tuple[Ints, pd.Index]:
        def where(mention: int) -> str:
            if mention >= len(row_of):
                return next(p.name for p in parts if extra[mention - len(row_of)] in p.choices)
            return parts[rows["part"].iat[row_of[mention]]].where(numbers[row_of[mention]])

        everything = join([pd.Series(mentions, dtype=mentions.dtype), extra])
        codes, names = encode_choices(everything, kind, reading, where)
        check_limit(len(tasks) * len(names), MAX_NUMBERS, "The answers", f"tasks × {kind}")
        return codes[: len(mentions)], names

    if multilabel:
        is_set = np.array([part.kind is Kind.SET for part in parts], dtype=bool)[rows["part"]]
        sets, asks = np.flatnonzero(is_set & answered), np.flatnonzero(~is_set)
        set_of_tick = np.repeat(np.arange(len(sets)), list(map(len, values[sets])))
        asked = [t["label"] for t, p in zip(tables, parts, strict=True) if p.kind is not Kind.SET]
        mentions = join([*asked, list(chain.from_iterable(values[sets]))])
        codes, labels = choices(mentions, np.append(asks, sets[set_of_tick]), "labels")
        label, value = np.full(size, -1), np.full(size, -1)
        label[asks] = codes[: len(asks)]
        said, grades = values[answered & ~is_set], None
        if reading.ratings and (reading.classes or not _are_yes_or_no(said)):
            if len(sets):
                raise InputError("Sets of labels cannot be combined with ratings of each label.")
            extra = []
            said, grades = choices(said, np.flatnonzero(answered), "classes")
        elif reading.ratings:
            said = map_distinct(pd.Series(said), yes_or_no).to_numpy()
        value[answered & ~is_set] = said
        rows = _spread_sets(
            rows.assign(label=label, value=value), sets, (set_of_tick, codes[len(asks) :]), labels
        )
        names = Answers.empty(tasks, workers, labels=labels, classes=grades)
    else:
        codes, classes = choices(values[answered], np.flatnonzero(answered), "classes")
        value = np.full(size, -1)
        value[answered] = codes
        rows = rows.assign(label=0, value=value)
        names = Answers.empty(tasks, workers, classes=classes)
    return rows, names


def _are_yes_or_no(values: np.ndarray) -> bool:
    """-1, 0 and 1 together are a scale."""
    words = set(map(fold, pd.unique(values)))
    return all(yes_or_no(word) is not None for word in words) and not {"-1", "0"} <= words


def _spread_sets(
    rows: pd.DataFrame, sets: Ints, ticks: tuple[Ints, Ints], labels: pd.Index
) -> pd.DataFrame:
    """Replace the rows at ``sets`` by one for each label: yes at the (set, label) ``ticks``."""
    if not len(sets):
        return rows
    if not len(labels):
        raise InputError(f"Every set of labels is empty: name the labels with {option('labels')}.")
    check_limit(
        len(rows) + len(sets) * (len(labels) - 1), MAX_ANSWERS, "The answers", "rows × labels"
    )
    ticked = np.zeros((len(sets), len(labels)), dtype=np.int8)
    ticked[ticks] = 1
    spread = rows.iloc[np.repeat(sets, len(labels))].assign(
        label=np.tile(np.arange(len(labels)), len(sets)), value=ticked.ravel()
    )
    return pd.concat([rows.drop(index=sets), spread], ignore_index=True)
