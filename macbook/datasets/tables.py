"""A CSV, TSV or xlsx table with features and labels side by side."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from macbook.datasets.columns import LabelColumns, assemble, choose_labels
from macbook.datasets.containers import MultiLabelData
from macbook.datasets.texts import text_features
from macbook.errors import InputError, option
from macbook.io.layouts.values import is_yes_no, read_yes_no
from macbook.io.reading import Reading
from macbook.io.tables.cells import looks_like_ids, show_all
from macbook.io.tables.numbers import is_row_of_numbers, read_numbers
from macbook.io.tables.sources import read_table
from macbook.io.tables.table import Table


def read_labelled_table(
    path: Path, label_columns: LabelColumns, reading: Reading, encoder: str | None
) -> MultiLabelData:
    """A row for each instance. A column of ids is left out, and the rest are features.

    If a column of texts is named, the features come from it alone.
    """
    numeric = reading.decimal != "," and reading.text_column is None
    table = read_table(path, reading, starts_with_data=is_row_of_numbers, numeric=numeric)
    if table.cells.empty:
        raise InputError(f"{path} has no rows under its header.")
    text = table.find_texts(reading)
    columns = np.array(table.others(*set(_id_columns(table)) - {text}), dtype=int)
    names = np.array([str(table.headers[column]) for column in columns], dtype=str)
    if label_columns is None:
        label_columns = _labels_by_header(table, columns, names)
    is_label = choose_labels(names.tolist(), label_columns, str(path))
    labels = []
    for column in columns[is_label].tolist():
        table.refuse(table[column].isna(), column, "the label is blank, but must be a yes or no")
        labels.append(read_yes_no(table, column).to_numpy(dtype=float))
    if text is None:
        features = read_numbers(table, columns[~is_label].tolist(), decimal=reading.use("decimal"))
    else:
        features = text_features(table[text], encoder)
    return assemble(path, features, np.column_stack(labels), names[is_label].tolist())


def _id_columns(table: Table) -> list[int | None]:
    """A column headed like an id, and a first one that is unnamed or holds distinct text."""
    first = next(iter(table.headers))
    is_text = looks_like_ids(table[first]) and not is_yes_no(table[first])
    is_ids = table.headers[first] == "" or is_text
    return [table.find("task"), first if is_ids else None]


def _labels_by_header(table: Table, columns: np.ndarray, names: np.ndarray) -> list[str]:
    """Columns whose headers say ``label``. Yes-or-no values alone could be features."""
    said = [name for name in names.tolist() if name.casefold().startswith("label")]
    if said:
        return said
    binary = [name for c, name in zip(columns, names, strict=True) if is_yes_no(table[c])]
    hint = f" ({show_all(binary)} hold only yes or no)" if binary else ""
    raise InputError(
        f"{table.name} does not say which columns are labels{hint}: "
        f"name them with {option('label_columns')}."
    )
