"""Signs, once all the files are read, that they were not read as meant. Each stops the reading."""

from itertools import combinations
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from macbook.answers import Answers
from macbook.arrays import Bools
from macbook.errors import InputError, option
from macbook.io.layouts.part import Kind, Part, State
from macbook.io.names import loosely
from macbook.io.reading import Reading
from macbook.io.tables.cells import looks_like_ids, looks_like_times, show, show_all, tidy_id

MANY = 0.1
"""From this share on, the rows that a file loses are no longer a few slips."""


def check_files(
    parts: list[Part], answered: pd.DataFrame, names: Answers, reading: Reading
) -> None:
    """Check that tasks and workers mean the same in all the files."""
    if len(parts) < 2:
        return
    shown = [part.contents for part in parts if part.contents is not None]
    if len(shown) > 1:
        pairs = pd.concat(shown).dropna().map(tidy_id).rename("content").rename_axis("id")
        for task in pairs.reset_index().drop_duplicates().query("id.duplicated()")["id"][:1]:
            raise InputError(
                f"Task {show(task)} shows different things in different files, so each has its own "
                f"numbering: pass {option('task_column', shown[0].name)}, or another common name."
            )
    _check_sheets(parts, answered)
    # Every file is compared with the first, which keeps the work in proportion to the files.
    first, *others = [p for p in parts if len(p.rows) and not p.is_batch] or parts[:1]
    tasks, contents = _tasks(first), _contents(first) if others else {}
    for other in others:
        _check_contents(first, contents, other)
        if not reading.exact_ids:
            _check_spelling(first, tasks, other)


def _check_sheets(parts: list[Part], answered: pd.DataFrame) -> None:
    """Among several files, a workbook's sheets may be one coder's months or questions."""
    books = pd.Series([part.workbook for part in parts])
    if books.isna().all() or books.nunique(dropna=False) == 1:
        return
    rows = answered[["task", "worker", "part"]].drop_duplicates()
    rows = rows.assign(book=books.to_numpy()[rows["part"]]).dropna()
    is_shared = rows.duplicated(["book", "task"], keep=False).groupby(rows["book"]).any()
    is_twice = rows.duplicated(["task", "worker"], keep=False).groupby(rows["book"]).mean() > 0.5
    has_rivals = books.nunique() > 1 or any(not (p.workbook or p.is_batch) for p in parts)
    for book in is_shared.index[is_twice | (~is_shared & has_rivals)][:1]:
        raise InputError(
            f"{book} may be one worker's, or have a sheet for each worker: choose its sheet with "
            f"{option('sheet', {book: 'NAME'})}, or save each worker's sheet as a file."
        )


def _tasks(part: Part) -> set[str]:
    return {tidy_id(str(task)) for task in part.rows["task"].dropna().unique()}


def _contents(part: Part) -> dict[Any, pd.Series]:
    """For each left-out column that tells the tasks apart, the task that has each of its values."""
    found = {}
    for header, cells in part.spare.items() if part.guessed else ():
        cells = cells.dropna()
        own = cells[~cells.index.duplicated()]
        if looks_like_ids(own) and not looks_like_times(own) and cells.nunique() <= len(own):
            own = own.drop_duplicates(keep=False)
            found[header] = pd.Series([tidy_id(str(task)) for task in own.index], own.to_numpy())
    return found


def _check_contents(first: Part, contents: dict[Any, pd.Series], other: Part) -> None:
    for header, theirs in _contents(other).items() if contents else ():
        if header in contents:
            a, b = contents[header].align(theirs, join="inner")
            if 2 * (a != b).sum() > max(min(len(contents[header]), len(theirs)), 2):
                raise InputError(
                    f"{first.name} and {other.name} have the same {show(header)} under different "
                    f"ids: pass {option('task_column', header)} if it names the task, or "
                    f"{option('ignore_columns', header)} if these are different tasks."
                )


def _check_spelling(first: Part, tasks: set[str], other: Part) -> None:
    """One file may name a picture with its folder or its ending, and another without."""

    def bare(task: str) -> str:
        name = PurePosixPath(task.replace("\\", "/"))
        return loosely(name.stem if name.suffix[1:2].isalpha() else name.name)

    if tasks & (theirs := _tasks(other)):
        return
    ours = {bare(task): task for task in sorted(tasks)}
    twins = [(ours[bare(task)], task) for task in sorted(theirs) if bare(task) in ours]
    # Pictures with the same names in two folders are different pictures.
    twins = [(a, b) for a, b in twins if "/" not in a or "/" not in b]
    if 2 * len(twins) > min(len(tasks), len(theirs)):
        raise InputError(
            f"{first.name} and {other.name} share no task, but have ids such as "
            f"{show_all(twins[0])}: spell them alike, name another column with "
            f"{option('task_column')}, or pass {option('exact_ids', True)} if they are different."
        )


def check_repeats(
    parts: list[Part], answered: pd.DataFrame, is_conflict: Bools, names: Answers, reading: Reading
) -> None:
    """Stop at a file in which workers often answer a question again, unless the user has chosen."""
    if reading.repeated:
        return
    keep, drop = option("repeated", "keep"), option("repeated", "drop")
    is_one_worker = answered["worker"].nunique() == 1
    for number, rows in answered.assign(conflict=is_conflict).groupby("part"):
        part = parts[number]
        question = ["task", "worker"] if part.kind is Kind.SET else ["task", "worker", "label"]
        clashing = rows[rows["conflict"]].drop_duplicates(question)[question]
        lost = len(rows.merge(clashing)) / len(rows)
        repeated = rows.duplicated(["task", "worker", "label"]).mean()
        if part.has_accounts and part.is_batch:
            if is_one_worker and len(clashing) and repeated >= MANY:
                raise InputError(
                    f"In {part.name}, one account answered the same questions again, for other "
                    f"names: pass {option('worker_column', 'worker')} if several people share it, "
                    f"or {drop} if it is one person's."
                )
            # Label Studio's queue itself hands people a question twice, so nothing was misread.
            continue
        if len(clashing) and is_one_worker and answered["part"].nunique() > 1 and not part.is_batch:
            raise InputError(
                f"All the files have the one worker {show(names.workers[rows['worker'].iloc[0]])}: "
                f"pass {option('worker_from_file', True)} if each is another person's, or {drop} "
                "if that worker changed some answers."
            )
        is_many = lost >= MANY and len(clashing) > 1
        is_odd = is_many or repeated >= MANY / 2
        column = part.rest_of_task() if is_odd and part.rest_of_task else None
        if not is_many and column is None:
            continue
        ways = [f"{keep} to count every answer", f"{drop} to leave out those that conflict"]
        if column is not None:
            columns = option("task_column", [*part.task_header, column])
            ways.insert(0, f"{columns} if those columns together name a task")
        elif part.kind is Kind.CLASS and repeated and not rows.duplicated().any():
            ways.append(f"{option('layout', 'sets')} if each row is one of a task's several labels")
        task = names.tasks[(clashing if len(clashing) else rows[rows.duplicated()])["task"].iloc[0]]
        raise InputError(
            f"In {part.name}, workers answered tasks such as {show(task)} more than once, so "
            f"{max(lost, repeated):.0%} of the answers would be left out: pass "
            f"{', '.join(ways[:-1])}, or {ways[-1]}."
        )


def check_blanks(parts: list[Part], names: Answers, reading: Reading) -> None:
    """Stop at a column with one class and many blanks, which probably stand for the other class."""
    if names.multilabel or names.n_classes != 1 or reading.layout or reading.classes:
        return
    for part in parts:
        if len(part.in_state(State.SKIPPED)) > max(MANY * len(part.rows), 1):
            raise InputError(
                f"In {part.name} every answer is {show(names.classes[0])} or blank: pass "
                f"{option('layout', 'sets')} if a blank means no, {option('layout', 'long')} if it "
                f"means skipped, or {option('label_column')} if the answers are in another column."
            )


def check_lookalikes(answers: Answers, reading: Reading, **listed: pd.Index) -> None:
    """Stop at two ids that differ only in case or leading zeros, unless they are plainly two.

    They are if the user has ``listed`` both among the ``tasks`` or the ``workers``, or if they
    often occur together, as two workers on the same tasks. A rare pair of tasks is also two if
    each has the usual number of answers, as two spellings of one task would split its answers.
    """
    for kind, other in () if reading.exact_ids else (("task", "worker"), ("worker", "task")):
        ids = getattr(answers, f"{kind}s")
        if ids.dtype.kind != "O":
            continue
        key = pd.Series(pd.factorize(ids.map(loosely))[0])
        twins = key[key.duplicated(keep=False)]
        own, met = getattr(answers, kind), getattr(answers, other)
        is_twin = np.isin(own, twins.index)
        company = pd.Series(met[is_twin]).groupby(own[is_twin]).agg(set).to_dict()
        is_listed = ids.isin(listed.get(f"{kind}s", []))
        is_rare = kind == "task" and len(twins) < MANY * len(ids)
        usual = np.inf
        if is_rare and len(twins) and len(answers):
            pairs = pd.DataFrame({"own": own, "met": met}).drop_duplicates()
            usual = pairs["own"].value_counts().median()
        for group in twins.groupby(twins).groups.values():
            for a, b in combinations(group[:10], 2):
                first, second = company.get(a, set()), company.get(b, set())
                fewer = min(len(first), len(second))
                are_two = len(first & second) > MANY * fewer or fewer >= usual
                if not (are_two or (is_listed[a] and is_listed[b])):
                    doubt = (
                        f"The {kind}s {show(ids[a])} and {show(ids[b])} look alike: spell them "
                        f"alike if they are one, or else pass {option('exact_ids', True)}."
                    )
                    # No typist or spreadsheet comes between a program and its own DataFrame.
                    if Path in reading.source_types:
                        raise InputError(doubt)
                    return reading.warn(doubt)
