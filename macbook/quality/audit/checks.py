"""An audit's rows as codes."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from macbook import alignment
from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Bools, Floats, Ints
from macbook.errors import InputError


class Checks(NamedTuple):
    """One entry per row drawn. ``truth`` is ``UNKNOWN`` where the row is still blank."""

    question: Ints
    chance: Floats
    round: Ints
    truth: Ints

    def take(self, rows: Any) -> "Checks":
        """The rows that a mask or a list of positions picks."""
        return Checks(self.question[rows], self.chance[rows], self.round[rows], self.truth[rows])


def encode_checks(table: pd.DataFrame | None, answers: Answers) -> Checks:
    """The rows of :func:`draw_audit`'s table, of one round or several."""
    if table is None:
        none = np.empty(0, dtype=np.intp)
        return Checks(none, np.empty(0), none, none)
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
    return Checks(question, chance, np.asarray(rounds, dtype=np.intp), truth)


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
