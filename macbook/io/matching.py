"""Whether a list of tasks, workers or gold labels speaks of the same ids as the answers do."""

from typing import Any

import numpy as np
import pandas as pd

from macbook.answers import UNNAMED
from macbook.errors import InputError, option
from macbook.io.accounts import how_to_name
from macbook.io.answer_files import AnswerFiles
from macbook.io.doubts import MANY
from macbook.io.names import first_lookalike, match_ids
from macbook.io.reading import Reading, is_path
from macbook.io.tables.cells import show, show_all


def as_listed(names: pd.Index, seen: pd.Index, kind: str, reading: Reading) -> pd.Index:
    """Another file's ids as they are ``seen`` in the answers, unless one seems misspelt.

    ``7`` for ``007``, or ``Ann`` for ``ann``, would pass for a new name and be asked afresh.
    """
    names = match_ids(names, seen, reading.exact_ids)
    pair = first_lookalike(names[~names.isin(seen)], seen[~seen.isin(names)])
    if pair and not reading.exact_ids:
        raise InputError(
            f"A list has the {kind} {show(pair[0])} but the answers have {show(pair[1])}: spell "
            f"them alike, or pass {option('exact_ids', True)} if they are two."
        )
    return names


def check_roster(listed: pd.Index, files: AnswerFiles, source: Any, reading: Reading) -> None:
    """Stop if the people listed may be those in the answers under other names."""
    answers = files.answers
    seen = answers.workers[np.unique(answers.worker)].drop(UNNAMED, errors="ignore")
    new, accounts = listed[~listed.isin(seen)], [a for a in files.accounts if a not in listed]
    nameless = [name for name in new if name not in (reading.accounts or {}).values()]
    if accounts and nameless:
        raise InputError(
            f"The accounts {show_all(accounts)} have no names, and may be {show_all(nameless)}: "
            f"{how_to_name()}, with a capacity of 0 for anyone who has left."
        )
    if is_path(source) and len(new) == len(listed) and len(seen) > 1:
        raise InputError(
            f"None of the workers in {source} ({show_all(listed, 3)}) is among those who have "
            f"answered ({show_all(seen, 3)}): spell them alike, or if all are new, add an earlier "
            "worker with a capacity of 0."
        )
    if is_path(source) and len(seen):
        reading.notes.append(
            f"{len(listed) - len(new):,} of the {len(listed):,} workers in {source} have answered."
        )


def check_gold_tasks(
    ids: pd.Index, known: pd.Index, source: Any, may_be_new: bool, reading: Reading
) -> None:
    """Say how many of the gold's tasks are ``known`` already, and stop if hardly any are."""
    matched, name = int(ids.isin(known).sum()), source if is_path(source) else "the gold"
    count = f"{matched:,} of the {len(ids):,} tasks in {name} match those in the other files"
    if matched < MANY * min(len(ids), len(known)) and not may_be_new:
        raise InputError(
            f"Only {count} ({show_all(ids, 2)} against {show_all(known, 2)}): spell them alike, "
            f"name their column with {option('task_column')}, or if they are further tasks, list "
            f"them with {option('tasks', source if is_path(source) else None)}."
        )
    if len(known):
        reading.notes.append(f"{count}.")
