"""JSON as a flat table, with a row for each record."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from macbook.errors import InputError
from macbook.io.limits import MAX_CELLS, check_limit
from macbook.io.reading import Reading
from macbook.io.tables.cells import as_text
from macbook.io.tables.files import read_json, unpacked
from macbook.io.tables.headers import KNOWN, header_key, headers_of
from macbook.io.tables.table import Table

JSON_ENDINGS = (".json", ".jsonl", ".ndjson")


def load_json(path: Path, reading: Reading) -> Any:
    """The value in a JSON file, or the list of the values in a file of JSON lines."""
    is_lines = unpacked(path).suffix.lower() != ".json"
    return read_json(path, reading.encoding_of(path), lines=is_lines)


def as_records(value: Any) -> Any:
    """A list of records as it is, or the records in a map, each with its key as the ``task``."""
    if not isinstance(value, dict):
        return value
    if len(lists := [entry for entry in value.values() if is_objects(entry)]) == 1:
        return lists[0]
    # pandas writes a map from each header to its column.
    is_columns = all(isinstance(entry, dict | list) for entry in value.values())
    if is_columns and len(KNOWN & set(map(header_key, value))) > 1:
        columns = {header: pd.Series(cells, dtype=object) for header, cells in value.items()}
        return pd.DataFrame(columns).to_dict("records")
    keyed = [(key, record) for key, entry in value.items() for record in _as_objects(entry)]
    fields = set(map(header_key, set().union(*(record for _, record in keyed))))
    header = "key" if fields & (headers_of("task") - {"id"}) else "task"
    return [{header: key} | record for key, record in keyed]


def _as_objects(entry: Any) -> list[dict[str, Any]]:
    if isinstance(entry, list):
        return entry if is_objects(entry) else [{"labels": entry} if entry else {}]
    return [entry if isinstance(entry, dict) else {"label": entry}]


def is_objects(value: Any) -> bool:
    """Whether a JSON value is a list of one or more objects."""
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def from_records(records: Any, name: str) -> Table:
    """A table of JSON objects, with a column ``a.b`` for the field ``b`` of a field ``a``."""
    if not is_objects(records):
        raise InputError(f"{name} must hold a list of JSON objects, or a map by task.")
    flat = [dict(_fields(record, "")) for record in records]
    check_limit(len(flat) * len(set().union(*flat)), MAX_CELLS, name, "cells")
    cells = pd.DataFrame(flat, index=range(1, len(flat) + 1), dtype=object)
    headers = dict(enumerate(cells.columns))
    return Table(name, headers, cells.set_axis(list(headers), axis=1), row_word="record")


def _fields(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, as_text(value)
