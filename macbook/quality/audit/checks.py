"""An audit's rows as codes."""

from typing import Any

import numpy as np
import pandas as pd

from macbook import alignment
from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Bools, Ints
from macbook.errors import InputError
from macbook.quality.audit.record import read_records


def encode_checks(table: pd.DataFrame, answers: Answers) -> pd.DataFrame:
    """The rows of :func:`draw_audit`'s table, of one round or several, with repeats left out.

    The columns are ``question, chance, round, truth``, and those of :func:`read_records`. ``truth``
    is ``UNKNOWN`` where the row is still blank.
    """
    needed = ["task", *["label"] * answers.multilabel, "chance", "answer"]
    if lacking := [name for name in needed if name not in getattr(table, "columns", ())]:
        raise InputError(f"The checks must be a table with a column {lacking[0]!r}.")
    question = _codes(table["task"], answers.tasks, "task") * answers.n_labels
    if answers.labels is not None:
        question += _codes(table["label"], answers.labels, "label")
    chance = pd.to_numeric(table["chance"], errors="coerce").to_numpy(dtype=float)
    if not ((chance > 0) & (chance <= 1)).all():
        raise InputError("Each check's chance must be above 0 and at most 1.")
    is_filled, truth = table["answer"].notna().to_numpy(), np.full(len(table), UNKNOWN)
    said = table["answer"][is_filled]
    if answers.yes_no and not said.isin([0, 1]).all():
        raise InputError("In multi-label work the answer of a check must be 0 or 1.")
    truth[is_filled] = _codes(
        said.astype(int) if answers.yes_no else said, answers.classes, "class"
    )
    verdicts = pd.DataFrame({"question": question, "truth": truth})[is_filled].drop_duplicates()
    if (twice := verdicts["question"].duplicated()).any():
        task = table["task"].tolist()[twice.idxmax()]
        raise InputError(f"The checks give task {task!r} two different answers.")
    rounds = table["round"].fillna(1) if "round" in table else np.ones(len(table))
    records = table["draw"] if "draw" in table else pd.Series([None] * len(table))
    rows = read_records(records, question, answers).assign(
        question=question, chance=chance, round=np.asarray(rounds, dtype=np.intp), truth=truth
    )
    # A blank copy of a row gets the answer of the copy that was filled in, as UNKNOWN is lowest.
    rows["truth"] = rows.groupby("question")["truth"].transform("max")
    # With no record, only its chance tells a second draw of a question from a repeat.
    keys = rows[["question", "round", "code"]].assign(chance=chance * rows["code"].isna())
    return rows[~keys.duplicated()].reset_index(drop=True)


def open_questions(answers: Answers, among: Any) -> Bools:
    """Which questions belong to the tasks ``among``, or to any if that is None; (n_questions,)."""
    is_among = np.full(answers.n_tasks, among is None)
    if among is not None:
        is_among[_codes(pd.Series(list(among)), answers.tasks, "task")] = True
    return np.repeat(is_among, answers.n_labels)


def _codes(given: pd.Series, names: pd.Index, kind: str) -> Ints:
    codes = alignment.positions(names, pd.Index(given.infer_objects()))
    if (codes < 0).any():
        stranger = given[codes < 0].tolist()[0]
        raise InputError(f"The checks mention {kind} {stranger!r}, which the answers lack.")
    return codes
