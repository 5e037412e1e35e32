"""Signs, once all the files are read, that they were not read as meant."""

import numpy as np
import pandas as pd

from macbook.answers import Answers
from macbook.arrays import Bools
from macbook.errors import InputError, option
from macbook.io.layouts.part import Kind, Part, State
from macbook.io.reading import Reading
from macbook.io.tables.cells import show


def check_files(
    parts: list[Part], answered: pd.DataFrame, names: Answers, conflicts: int, reading: Reading
) -> None:
    """Check that tasks and workers mean the same in all files, and that workers meet on tasks."""
    shown = [part.contents for part in parts if part.contents is not None]
    if len(shown) > 1:
        pairs = pd.concat(shown).dropna().rename("content").rename_axis("id").reset_index()
        for task in pairs.drop_duplicates().query("id.duplicated()")["id"][:1]:
            raise InputError(
                f"Task {show(task)} shows different things in different files, so each has its own "
                f"numbering: pass {option('task_column', shown[0].name)}, or another common name."
            )
    files = answered[["part", "task"]].drop_duplicates()
    if files["part"].nunique() > 1:
        if answered["worker"].nunique() == 1 and not any(part.is_batch for part in parts):
            worker = names.workers[answered["worker"].iloc[0]]
            doubt = (
                f"All the files have the one worker {show(worker)}; if each is another person's, "
                f"pass {option('worker_from_file', True)}."
            )
            if conflicts:
                raise InputError(doubt)
            reading.warn(doubt)
        shares = files["task"].duplicated(keep=False).groupby(files["part"]).any()
        # A batch may well ask only about new tasks.
        others = shares[[not parts[number].is_batch for number in shares.index]]
        if len(others) > 1 and not others.all():
            reading.warn(
                f"{parts[others.idxmin()].name} shares no task with the other files; if they name "
                f"the same tasks in different ways, pass {option('task_column')}."
            )
    guessed = [part for part in parts if part.guessed]
    if guessed and len(files) > 1:
        worker_of = np.zeros(names.n_tasks, dtype=np.intp)
        worker_of[answered["task"]] = answered["worker"]
        if (worker_of[answered["task"]] == answered["worker"]).all():
            column = f"{guessed[0].place.partition(', ')[2]} of {guessed[0].name}"
            reading.warn(
                f"No task has answers from two workers, with {column} taken as the task; to take "
                f"another, pass {option('task_column')}."
            )


def check_rows(
    parts: list[Part],
    rows: pd.DataFrame,
    is_conflict: Bools,
    repeats: int,
    names: Answers,
    reading: Reading,
) -> None:
    """Warn of a file that loses a tenth of its rows. ``is_conflict`` is for the answered rows."""
    part, state = rows["part"].to_numpy(), rows["state"].to_numpy()
    answered = state == State.ANSWERED
    # A set has become a row for each label.
    share = np.array([1 / max(names.n_labels, 1) if p.kind is Kind.SET else 1 for p in parts])

    def count(files: np.ndarray) -> np.ndarray:
        return np.bincount(files, minlength=len(parts))

    # A repeat of another file's answer loses nothing: exports often overlap.
    is_repeat = rows[answered].duplicated().to_numpy() if repeats else np.zeros_like(is_conflict)
    columns = f"the columns with {option('task_column')} and {option('worker_column')}"
    several = "" if names.multilabel else ", or put a task's labels in one cell headed 'labels'"
    causes = {
        f"one worker's conflicting answers: name {columns}{several}": (
            count(part[answered][is_conflict]) * share
        ),
        f"repeats: if they are not, name {columns}": (
            count(part[answered][is_repeat & ~is_conflict]) * share
        ),
        f"blank or skipped: if they are not, pass {option('label_column')}, or "
        f"{option('layout', 'sets')} if a blank means that no label applies": (
            count(part[state == State.SKIPPED])
        ),
        f"rejected: to keep them, pass {option('ignore_columns')} with the column of statuses": (
            count(part[state == State.REJECTED])
        ),
    }
    lost = np.sum(list(causes.values()), axis=0)
    total = count(part[answered]) * share + count(part[~answered & (state != State.HANDED_ON)])
    for at in np.flatnonzero((10 * lost >= total) & (total > 0)):
        cause = max(causes, key=lambda cause: causes[cause][at])
        left_out = lost[at] / total[at]
        reading.warn(
            f"{parts[at].name}: {left_out:.0%} of the rows were left out, most as {cause}."
        )
