"""From a fitted model and a campaign's records to the table of the next questions."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from macbook.answers import UNNAMED, Answers
from macbook.arrays import Bools, Floats, Ints
from macbook.campaign.records import Records, question_codes
from macbook.campaign.views import Anybody, WholeTasks
from macbook.errors import InputError, option
from macbook.quality.audit.draw import check_count
from macbook.selection import (
    InformativeSelector,
    Pool,
    Query,
    Selector,
    StagedSelector,
    TeachingSelector,
)

# Up to this share of a batch goes on second opinions, until each worker has had this many.
_CHECK_SHARE, _CHECKS_FOR_EACH = 1 / 3, 20
_CHECKS_FOR_A_PLATFORM = 200


def next_batch(
    model: Any,
    records: Records,
    is_known: Bools,
    n: int,
    *,
    open_worker: bool,
    to_teach: bool,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Up to ``n`` questions, most useful first, with an empty ``answer`` column.

    ``is_known`` marks the questions that need no answer, shape (n_tasks, n_labels). With
    ``to_teach`` the questions are those that teach the model's classifier most.
    """
    answers = records.answers
    given = np.zeros((answers.n_tasks, answers.n_labels), dtype=np.int32)
    np.add.at(given, (answers.task, answers.label), 1)
    pending = _codes(records.pending, answers)
    closed = is_known.copy()
    # A platform may give a question that names no worker to anyone, so nobody else can have it.
    closed[question_codes(records.pending[records.pending["worker"].isna()], answers)] = True
    capacity, cost = _terms(records)
    asked = np.hstack(
        [[answers.task, answers.label, answers.worker], pending, _codes(records.declined, answers)]
    )
    pool = _pool(asked, closed, answers.n_workers, capacity=capacity, cost=cost)
    awaited = [Query(*query) for query in pending.T.tolist()]
    owed = _checks_owed(answers, is_known, pool, pending)

    if open_worker:
        # For the same reason, a question that anyone holds must wait.
        closed[pending[0], pending[1]] = True
        if records.roster is not None:
            closed |= pool.remaining == 0
            n = int(min(n, np.floor(capacity).sum()))
        owed = np.array([max(_CHECKS_FOR_A_PLATFORM - given[given > 1].sum(), 0)])
        model, asked, awaited = Anybody(model, answers), asked[:, :0], []
        pool = _pool(asked, closed, 1)

    checks: list[Query] = []
    # While there are fresh questions enough, no two workers would meet, and none could be judged.
    if np.count_nonzero((given == 0) & (pool.asked == 0) & ~closed) > n:
        answered_once = ~closed & (given == 1) & (pool.asked <= 1)
        checks = _checks(answered_once, asked, pool, owed, int(_CHECK_SHARE * n), rng)
        for query in checks:
            pool.take(query)
    selector: Selector[Any] = InformativeSelector(
        pending=awaited + checks, features=records.features
    )
    if to_teach and answers.multilabel and not open_worker:
        selector = TeachingSelector()
    queries = selector.select(model, pool, n - len(checks), rng) + checks
    task, label, worker = np.array(queries, dtype=np.intp).reshape(-1, 3).T
    nothing = np.full(len(task), None)
    table = {
        "task": answers.tasks[task],
        "worker": nothing if open_worker else answers.workers[worker],
    }
    if answers.labels is not None:
        table["label"] = answers.labels[label]
    table["answer"] = nothing
    if open_worker:
        table["answers_so_far"] = given[task, label]
    return pd.DataFrame(table)


def whole_task_batch(
    model: Any, records: Records, is_known: Bools, n: int, **how: Any
) -> pd.DataFrame:
    """:func:`next_batch`, in which whoever gets a task gets all its labels that are not known.

    A worker who has had any label of a task has read it, and does not get it again.
    """
    answers, roster, n_labels = records.answers, records.roster, records.answers.n_labels
    first = np.unique(answers.task * answers.n_workers + answers.worker, return_index=True)[1]
    readings = answers.take(first)
    by_task = replace(
        records,
        answers=replace(readings, label=np.zeros_like(first), labels=None),
        roster=None if roster is None else roster.assign(capacity=roster["capacity"] / n_labels),
        pending=records.pending.drop_duplicates(["task", "worker"]),
        declined=records.declined.drop_duplicates(["task", "worker"]),
    )
    is_done = np.asarray(is_known.all(axis=1, keepdims=True))
    tasks = next_batch(WholeTasks(model), by_task, is_done, n // n_labels, **how)
    task = answers.tasks.get_indexer(tasks["task"])
    row, label = np.nonzero(~is_known[task])
    batch = tasks.iloc[row].reset_index(drop=True)
    batch.insert(2, "label", np.asarray(answers.labels)[label])
    if "answers_so_far" in batch:
        batch["answers_so_far"] = answers.counts().sum(axis=2)[task[row], label]
    return batch


def prices(records: Records) -> pd.Series:
    """What one answer costs from each worker, by name."""
    return pd.Series(_terms(records)[1], records.answers.workers)


def expected_effort(records: Records) -> Floats:
    """Each available worker's share of further work: as so far, or for a newcomer the mean."""
    given = np.bincount(records.answers.worker, minlength=records.answers.n_workers)
    usual = given.sum() / max(np.count_nonzero(given), 1) or 1.0
    return np.where(given > 0, given, usual) * (_terms(records)[0] >= 1)


def check_request(records: Records, n: int, open_worker: bool, whole_tasks: bool) -> None:
    """Refuse a request that cannot be met, before any model is fitted."""
    check_count(n, whole_tasks, records.answers)
    if records.answers.n_classes < 2:
        raise InputError(
            "Only one class has been seen, so nothing is in doubt; name them all with "
            f"{option('classes')}."
        )
    if (records.answers.workers == UNNAMED).all() and not open_worker:
        raise InputError(
            f"No worker is known yet; name them with {option('workers')}, or pass "
            f"{option('open_worker', True)}."
        )


def _checks(
    eligible: Bools, asked: Ints, pool: Pool, owed: Floats, n: int, rng: np.random.Generator
) -> list[Query]:
    """Up to ``n`` second opinions on the ``eligible`` questions, from workers who owe some."""
    # Each question is a task of its own in this pool, which is then no larger than the answers.
    questions = np.flatnonzero(eligible)
    task, label, worker = asked[:, eligible[asked[0], asked[1]]]
    row = np.searchsorted(questions, task * pool.n_labels + label)
    small = _pool(
        np.array([row, np.zeros_like(row), worker]),
        np.zeros((len(questions), 1), dtype=bool),
        pool.n_workers,
        capacity=np.minimum(pool.capacity, owed),
    )
    # At random: checking only the doubtful answers would show the crowd at its worst.
    return [
        Query(*divmod(int(questions[check.task]), pool.n_labels), check.worker)
        for check in StagedSelector[None]().select(None, small, n, rng)
    ]


def _checks_owed(answers: Answers, is_known: Bools, pool: Pool, pending: Ints) -> Floats:
    """How many more of each worker's answers should be compared with gold or with another's."""
    comparable = (pool.asked > 1) | is_known
    task, label, worker = np.hstack([[answers.task, answers.label, answers.worker], pending])
    checked = np.bincount(worker, comparable[task, label], minlength=answers.n_workers)
    # Getting to know a worker is not worth any price.
    affordable = pool.price <= 2 * pool.price[pool.capacity >= 1].min(initial=np.inf)
    return np.maximum(_CHECKS_FOR_EACH - checked, 0) * affordable


def _codes(rows: pd.DataFrame, answers: Answers) -> Ints:
    """Task, label and worker codes of the rows that name a worker, shape (3, n_queries).

    In multi-label work a row without a label stands for all of its task's labels.
    """
    rows = rows[rows["worker"].notna()]
    codes = np.array([*question_codes(rows, answers), answers.workers.get_indexer(rows["worker"])])
    whole_task = codes[1] < 0
    each_label = np.repeat(codes[:, whole_task], answers.n_labels, axis=1)
    each_label[1] = np.tile(np.arange(answers.n_labels), whole_task.sum())
    return np.hstack([codes[:, ~whole_task], each_label])


def _terms(records: Records) -> tuple[Floats, Floats]:
    """Each worker's capacity and cost. A roster, if there is one, lists all who are available."""
    workers, roster = records.answers.workers, records.roster
    if roster is None:
        return np.where(workers == UNNAMED, 0, np.inf), np.ones(len(workers))
    terms = (
        roster[["capacity", "cost"]]
        .reindex(workers)
        .fillna({"capacity": 0, "cost": roster["cost"].mean()})
    )
    return terms["capacity"].to_numpy(), terms["cost"].to_numpy()


def _pool(asked: Ints, closed: Bools, n_workers: int, **terms: Floats) -> Pool:
    """A pool without the queries ``asked``, shape (3, n), or the questions that are ``closed``."""
    task, label, worker = asked
    # A pool reads neither the values of answers nor those of gold, only where there are any.
    history = Answers.empty(len(closed), n_workers, labels=closed.shape[1]).with_rows(
        task=task, label=label, worker=worker, value=np.zeros_like(task)
    )
    return Pool(history, np.where(closed, 0.0, np.nan) if closed.any() else None, **terms)
