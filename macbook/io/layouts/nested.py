"""JSON records that hold their answers inside them, as a list of objects or as a map by worker."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from macbook.errors import InputError, option
from macbook.io.layouts.values import is_foreign
from macbook.io.reading import Reading
from macbook.io.tables.cells import show_all
from macbook.io.tables.headers import ANSWER_WORDS, KNOWN, REMARKS, header_key, headers_of
from macbook.io.tables.records import from_records, is_objects
from macbook.io.tables.table import Table

Objects = list[dict[str, Any]]
_DEEPEST = 3
_VALUES = ("label", "labels", "answer")


class Nest(NamedTuple):
    """Where the answers lie in each record, whether as a map, and the fields of an answer."""

    path: tuple[str, ...]
    is_map: bool
    fields: frozenset[str]


def read_nested(records: Any, name: str, reading: Reading) -> Table:
    """The records as a table, with a row for each nested answer if they have any."""
    if not is_objects(records):
        return from_records(records, name)
    # In peerannot's files, a task's whole record is the map from worker to answer.
    bare = [{key: value for key, value in r.items() if key != "task"} for r in records]
    is_map = all("task" in record for record in records) and _is_map(bare)
    nest = _choose(records, name, reading)
    if is_map and not reading.worker_from_file and not (nest and _is_usual(nest.path[0])):
        records = [{"task": r["task"], "answers": m} for r, m in zip(records, bare, strict=True)]
        nest = Nest(("answers",), True, frozenset())
    return from_records(records, name) if nest is None else _spread(records, nest, name, reading)


def _choose(records: Objects, name: str, reading: Reading) -> Nest | None:
    """The field that holds the answers, or None if each record is a row as it stands."""
    own = _fields_of(records)
    workers = headers_of("worker") | {header_key(reading.worker_column or "worker")}
    tasks = headers_of("task") | reading.named_headers
    has_worker = bool(own & workers) or reading.worker_from_file
    if has_worker and (own & tasks or reading.worker_from_file):
        return None
    nests = list(_nests(records, ()))
    wanted = {header_key(reading.columns[role]) for role in _VALUES if role in reading.columns}
    named = [nest for nest in nests if wanted & {*map(header_key, nest.path), *nest.fields}]
    if wanted & own and not named:
        return None
    with_ids = [nest for nest in nests if nest.fields & (tasks if has_worker else workers)]
    usual = [nest for nest in nests if _is_usual(nest.path[0])]
    # A record that has a field of answers of its own may have other maps, such as a model's scores.
    found = named or with_ids or usual or ([] if any(map(_is_usual, own)) else nests)
    if found[1:]:
        raise InputError(
            f"{name} has answers in {show_all('.'.join(nest.path) for nest in found)}: choose, "
            f"as in {option('label_column', found[0].path[-1])}."
        )
    return found[0] if found else None


def _is_usual(field: str) -> bool:
    return bool(ANSWER_WORDS.fullmatch(header_key(field)))


def _fields_of(objects: list[Any]) -> frozenset[str]:
    return frozenset(map(header_key, set().union(*(o for o in objects if isinstance(o, dict)))))


def _by_key(objects: Objects) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = defaultdict(list)
    for each in objects:
        for key, value in each.items():
            values[key] += [] if value in (None, "", [], {}) else [value]
    return {key: filled for key, filled in values.items() if filled}


def _nests(objects: Objects, path: tuple[str, ...]) -> Iterator[Nest]:
    for key, values in _by_key(objects).items():
        if all(map(is_objects, values)):
            yield Nest((*path, key), False, _fields_of([o for each in values for o in each]))
        elif is_objects(values) and _is_map(values):
            yield Nest((*path, key), True, _fields_of([o for m in values for o in m.values()]))
        elif is_objects(values) and len(path) < _DEEPEST:
            yield from _nests(values, (*path, key))


def _is_map(objects: Objects) -> bool:
    """Whether the keys are names, under each of which stands the same kind of value."""
    used: list[tuple[int, set[str]]] = []
    for key, values in _by_key(objects).items():
        is_number = any(isinstance(value, float) and value % 1 for value in values)
        if header_key(key) in KNOWN or is_number or any(map(is_objects, values)):
            return False
        used.append((len(values), {str(sorted(v) if isinstance(v, dict) else v) for v in values}))
    spread = Counter(value for _, values in used for value in values)
    is_shared = max(spread.values(), default=0) > 1
    return is_shared and not any(n > 2 and is_foreign(values, spread) for n, values in used)


def _spread(records: Objects, nest: Nest, name: str, reading: Reading) -> Table:
    """A row for each nested answer, with its record's other fields beside it."""
    outside, inside, keys = [], [], []
    for record in records:
        rest, found = _taken_out(record, nest.path)
        keys += [*found] if found and nest.is_map else [None] * len(found or [None])
        said = [*found.values()] if found and nest.is_map else found or [{}]
        inside.append([each if isinstance(each, dict) else {"value": each} for each in said])
        outside.append(rest)
    outer, inner = from_records(outside, name), from_records([a for s in inside for a in s], name)
    rows = np.repeat(np.arange(len(records)), list(map(len, inside)))
    start, prefix = len(outer.headers), ".".join(nest.path)
    answers = inner.cells.set_axis(inner.cells.columns + start, axis=1)
    cells = pd.concat([outer.cells.iloc[rows].set_axis(answers.index), answers], axis=1)
    headers = outer.headers | {start + c: f"{prefix}.{h}" for c, h in inner.headers.items()}

    found = _inner_roles(inner, nest, reading)
    roles = {role: None if column is None else start + column for role, column in found.items()}
    table = replace(outer, headers=headers, cells=cells.set_axis(rows + 1), roles=roles)
    if nest.is_map:
        role = "worker" if outer.find("worker", reading) is None else "task"
        table = table.with_role(role, np.array(keys, dtype=object), f"keys of {prefix}")
        table = replace(table, map_keys=table.roles[role])
    return table


def _taken_out(record: dict[str, Any], path: tuple[str, ...]) -> tuple[dict[str, Any], Any]:
    """A copy of the record without the field at ``path``, and the value of that field."""
    rest = dict(record)
    found = rest.pop(path[0], None)
    if path[1:] and isinstance(found, dict):
        rest[path[0]], found = _taken_out(found, path[1:])
    return rest, found


def _inner_roles(inner: Table, nest: Nest, reading: Reading) -> dict[str, int | None]:
    """The roles of an answer's own fields. No field outside it may pass for what was said."""
    steps = {c: list(map(header_key, header.split("."))) for c, header in inner.headers.items()}

    def find(role: str) -> int | None:
        wanted = header_key(reading.columns.get(role, ""))
        named = [column for column, path in steps.items() if wanted in path]
        if wanted and (len(named) == 1 or wanted in map(header_key, nest.path)):
            reading.use(f"{role}_column")
        return named[0] if wanted and len(named) == 1 else inner.find(role)

    ids = {role: at for role in ("task", "worker") if (at := find(role)) is not None}
    # Beside a worker, a plain `id` numbers the answers.
    if ids.keys() == {"task", "worker"} and steps[ids["task"]] == ["id"]:
        del ids["task"]
    roles = {role: find(role) for role in (*_VALUES, "status")}
    if all(roles[role] is None for role in _VALUES):
        rest = inner.others(*ids.values(), roles["status"], *inner.matching({"id", *REMARKS}))
        likely = [c for c in rest if steps[c][-1] == "value" or _is_usual(steps[c][-1])] or rest
        roles["label"] = likely[0] if len(likely) == 1 else None
    return {**roles, **ids}
