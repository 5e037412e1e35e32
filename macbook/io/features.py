"""Features, and how they join the answers."""

from typing import Any

import numpy as np
import pandas as pd

from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.errors import InputError, option
from macbook.io.answer_files import AnswerFiles
from macbook.io.names import encode_ids, first_lookalike, match_ids
from macbook.io.reading import Reading, is_path
from macbook.io.tables.cells import fold, looks_numeric, show
from macbook.io.tables.files import existing_file, read_arrays
from macbook.io.tables.headers import NAMES, REMARKS, header_key
from macbook.io.tables.numbers import is_row_of_numbers, read_numbers
from macbook.io.tables.sources import as_directed, read_table
from macbook.io.tables.table import Table

ID_ARRAYS = frozenset({"tasks", "ids", "taskids"}).union(*NAMES["task"])
TRUTH = frozenset({"label"}).union(*NAMES["gold"])


def read_feature_table(source: Any, reading: Reading) -> pd.DataFrame:
    """Finite numbers that describe each task, by task id in sorted order."""
    if is_path(source) and (path := existing_file(source)).suffix.lower() in (".npy", ".npz"):
        table = _from_arrays(read_arrays(path), str(path), reading.id_column)
    elif is_path(source) or isinstance(source, pd.DataFrame):
        numeric = reading.decimal != "," and reading.text_column is None
        table = read_table(source, reading, starts_with_data=is_row_of_numbers, numeric=numeric)
    else:
        table = _from_arrays({"features": source}, "the array", None)
    if reading.id_column is not None and table.named(reading.id_column) is None:
        raise table.lacks(f"column {show(reading.id_column)}", f"check {option('id_column')}")

    table = as_directed(table, reading)
    text = table.find_texts(reading)
    ids = table.without([] if text is None else [text]).find_ids("id", reading)
    table.refuse(table[ids].isna(), ids, "the task is blank")
    if text is None:
        columns, numbers = _numbers(table, ids, reading)
    else:
        table.describe(reading, "features", table.others(ids, text), task=ids, text=text)
        columns, numbers = [text], table.cells[[text]].to_numpy(dtype=object)

    codes, tasks = encode_ids(table[ids].to_numpy(), reading.exact_ids)
    first = np.unique(codes, return_index=True)[1]
    if len(first) < len(codes):
        differs = pd.Series((numbers != numbers[first[codes]]).any(axis=1), index=table.cells.index)
        table.refuse(differs, ids, "task {} already has a row with other features")
    headers = [table.headers[column] for column in columns]
    return pd.DataFrame(numbers[first], index=tasks.rename("task"), columns=headers)


def _numbers(table: Table, ids: int, reading: Reading) -> tuple[list[int], Floats]:
    """The columns that hold features, and their values."""
    left = [column for column in table.others(ids) if _numbers_rows(table, column)]
    left += [c for c in table.matching(REMARKS) if not any(map(looks_numeric, table[c].dropna()))]
    columns = table.others(ids, *left)
    if not columns or table.cells.empty:
        raise InputError(f"{table.name} holds no features.")
    for column in set(table.matching(TRUTH)) - {ids}:
        raise InputError(
            f"{table.name}, column {table.title(column)}: true labels must not be among the "
            f"features, so pass {option('ignore_columns', table.headers[column])}, or rename it."
        )
    fix = f", so mend it or leave the column out with {option('ignore_columns')}"
    numbers = read_numbers(table, columns, decimal=reading.use("decimal"), fix=fix)
    table.describe(reading, "features", left, task=ids, features=columns)
    return columns, numbers


def _numbers_rows(table: Table, column: int) -> bool:
    """Whether a column is an old index or a second id, which would give away the row order."""
    key = header_key(table.headers[column])
    if key not in ID_ARRAYS | {"", "index", "level0"}:
        return False
    is_counter = table[column].is_unique and all(fold(cell).isdecimal() for cell in table[column])
    return bool(is_counter or (column == 0 and not key))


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
        raise InputError(f"{name} has no array 'task' of ids: name one with {option('id_column')}.")
    if ids and len(ids[0]) != len(cells):
        raise InputError(f"{name} has {len(ids[0])} ids for {len(cells)} rows of features.")
    tasks: Any = ids[0] if ids else np.arange(len(cells))
    cells.insert(0, 0, np.char.decode(tasks) if tasks.dtype.kind == "S" else tasks)
    headers: dict[int, Any] = {0: id_array or "task"} | {
        column: column for column in cells.columns[1:]
    }
    return Table(name, headers, cells.set_axis(cells.index + 1))


def join_features(
    answers: Answers | AnswerFiles, source: Any, **options: Any
) -> tuple[Answers, Floats]:
    """Line features up with the answers, by task id.

    Parameters
    ----------
    answers : Answers or AnswerFiles
        With the latter, an error can say where a task without features stands.
    source : path, DataFrame or array
        A table with a column of ids; an .npz file with the arrays ``features``
        and ``task``; or a DataFrame with ids in a column or its index. The rows of a bare array or
        .npy file are the tasks 0, 1, 2, ...
    **options
        ``id_column`` and ``ignore_columns``; ``sheet`` and ``encoding``, as for
        :func:`read_answer_files`; and ``decimal``, which is needed only if every number could be
        read both ways, as ``1,234`` can.

    Returns
    -------
    answers : Answers
        The same rows. Tasks that have features but no answers follow the other tasks.
    features : array of shape (n_tasks, n_features)
        Row ``i`` describes ``answers.tasks[i]``.
    """
    with Reading(**options) as reading:
        answers, features = with_features(answers, source, reading)
    return answers, features.to_numpy()


def with_features(
    answers: Answers | AnswerFiles, source: Any, reading: Reading
) -> tuple[Answers, pd.DataFrame]:
    """:func:`join_features`, within a reading of other files too. The headers are kept."""
    files = answers if isinstance(answers, AnswerFiles) else None
    answers = answers.answers if isinstance(answers, AnswerFiles) else answers
    features = read_feature_table(source, reading)
    ids = match_ids(features.index, answers.tasks, reading.exact_ids)
    if lacking := answers.tasks[~answers.tasks.isin(ids)].tolist():
        task, place = lacking[0], files.locate(lacking[0]) if files else None
        others = f" (nor have {len(lacking) - 1} more)" if lacking[1:] else ""
        pair = first_lookalike(pd.Index([task]), ids)
        hint = f", though {show(pair[1])} has: spell them alike" if pair else ""
        raise InputError(
            f"{f'{place}: task' if place else 'Task'} {show(task)} has no row in "
            f"{source if is_path(source) else 'the features'}{others}{hint}."
        )
    tasks = answers.tasks.append(ids[~ids.isin(answers.tasks)]) if answers.n_tasks else ids
    return answers.reindex(tasks=tasks.rename(None)), features.iloc[ids.get_indexer(tasks)]
