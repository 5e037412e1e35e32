"""Features, and how they join the answers."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.errors import InputError
from macbook.io.answer_files import AnswerFiles
from macbook.io.cells import fold, show
from macbook.io.files import existing_file, read_arrays
from macbook.io.headers import NAMES, header_key
from macbook.io.names import encode_ids, match_ids
from macbook.io.numbers import is_row_of_numbers, read_numbers
from macbook.io.options import as_names
from macbook.io.table import Table, read_table

ID_ARRAYS = frozenset({"tasks", "ids", "taskids"}).union(*NAMES["task"])
TRUTH = frozenset({"label"}).union(*NAMES["gold"])


def read_features(
    source: Any,
    *,
    id_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Finite numbers that describe each task, by task id in sorted order.

    Parameters
    ----------
    source : path, DataFrame or array
        A CSV, TSV or xlsx table with a column of ids; an .npz file with the arrays ``features``
        and ``task``; or a DataFrame with ids in a column or its index. The rows of a bare array or
        .npy file are the tasks 0, 1, 2, ...
    id_column : str, optional
    ignore_columns : list of str, optional
    decimal : {".", ","}, optional
        Needed only if every number could be read both ways, as ``1,234`` can.
    sheet, encoding : str, optional
        As for :func:`read_answer_files`.
    """
    is_file = isinstance(source, str | os.PathLike)
    if is_file and (path := existing_file(source)).suffix.lower() in (".npy", ".npz"):
        table = _from_arrays(read_arrays(path), str(path), id_column)
    elif is_file or isinstance(source, pd.DataFrame):
        table = read_table(
            source,
            named=[id_column],
            sheet=sheet,
            encoding=encoding,
            starts_with_data=is_row_of_numbers,
            numeric=decimal != ",",
        )
        if id_column is not None and table.named(id_column) is None:
            raise table.lacks(f"column {show(id_column)}", "check --id-column")
    else:
        table = _from_arrays({"features": source}, "the array", None)

    table = table.without(as_names(ignore_columns))
    ids = table.find_ids(id_column, "--id-column")
    columns = [column for column in table.others(ids) if column or table.headers[column] != ""]
    if not columns or table.cells.empty:
        raise InputError(f"{table.name} holds no features.")
    for column in set(table.matching(TRUTH)) - {ids}:
        raise InputError(
            f"{table.name}, column {table.title(column)}: true labels must not be among the "
            "features, so leave it out with --ignore-column, or rename it."
        )
    table.refuse(table[ids].isna(), ids, "the task is blank")
    fix = ", so mend it or leave the column out with --ignore-column"
    numbers = read_numbers(table, columns, decimal=decimal, fix=fix)

    codes, tasks = encode_ids(table[ids].to_numpy())
    first = np.unique(codes, return_index=True)[1]
    if len(first) < len(codes):
        differs = pd.Series((numbers != numbers[first[codes]]).any(axis=1), index=table.cells.index)
        table.refuse(differs, ids, "task {} already has a row with other features")
    headers = [table.headers[column] for column in columns]
    return pd.DataFrame(numbers[first], index=tasks.rename("task"), columns=headers)


def _from_arrays(arrays: dict[str, Any], name: str, id_array: str | None) -> Table:
    wanted = ID_ARRAYS if id_array is None else {header_key(id_array)}
    ids = [np.ravel(array) for key, array in arrays.items() if header_key(key) in wanted]
    matrices = [array for key, array in arrays.items() if header_key(key) in ("features", "x")]
    matrices = matrices or [array for array in arrays.values() if np.ndim(array) == 2]
    try:
        (matrix,) = (m.toarray() if hasattr(m, "toarray") else np.asarray(m) for m in matrices)
        cells = pd.DataFrame(matrix, columns=range(1, matrix.shape[1] + 1))
    except (ValueError, IndexError) as error:
        raise InputError(f"{name} must hold one matrix of tasks × features.") from error
    if not ids and (id_array is not None or len(arrays) > 1):
        raise InputError(f"{name} has no array 'task' of ids: name one with --id-column.")
    if ids and len(ids[0]) != len(cells):
        raise InputError(f"{name} has {len(ids[0])} ids for {len(cells)} rows of features.")
    tasks: Any = ids[0] if ids else np.arange(len(cells))
    cells.insert(0, 0, np.char.decode(tasks) if tasks.dtype.kind == "S" else tasks)
    headers: dict[int, Any] = {0: "task"} | {column: column for column in cells.columns[1:]}
    return Table(name, headers, cells.set_axis(cells.index + 1))


def join_features(
    answers: Answers | AnswerFiles, source: Any, **options: Any
) -> tuple[Answers, Floats]:
    """Line features up with the answers, by task id.

    Parameters
    ----------
    answers : Answers or AnswerFiles
        With the latter, an error can say where a task without features stands.
    source, **options
        As for :func:`read_features`.

    Returns
    -------
    answers : Answers
        The same rows. Tasks that have features but no answers follow the other tasks.
    features : array of shape (n_tasks, n_features)
        Row ``i`` describes ``answers.tasks[i]``.
    """
    files = answers if isinstance(answers, AnswerFiles) else None
    answers = answers.answers if isinstance(answers, AnswerFiles) else answers
    features = read_features(source, **options)
    ids = match_ids(features.index, answers.tasks)
    lacking = answers.tasks[~answers.tasks.isin(ids)].tolist()
    if lacking:
        raise InputError(_explain_lack(lacking, ids, files, source))
    tasks = answers.tasks.append(ids[~ids.isin(answers.tasks)]) if answers.n_tasks else ids
    return answers.reindex(tasks=tasks.rename(None)), features.to_numpy()[ids.get_indexer(tasks)]


def _explain_lack(tasks: list[Any], ids: pd.Index, files: AnswerFiles | None, source: Any) -> str:
    place = files.locate(tasks[0]) if files else None
    name = source if isinstance(source, str | os.PathLike) else "the features"
    others = f" (nor have {len(tasks) - 1} more)" if len(tasks) > 1 else ""
    twins = [other for other in ids if fold(other).lstrip("0") == fold(tasks[0]).lstrip("0")]
    hint = f", though {show(twins[0])} has" if twins else ""
    start = f"{place}: task" if place else "Task"
    return f"{start} {show(tasks[0])} has no row in {name}{others}{hint}."
