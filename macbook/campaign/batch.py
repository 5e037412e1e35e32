"""From a fitted model and a campaign's records to the table of the next questions."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from macbook.answers import UNNAMED, Answers
from macbook.arrays import Bools, Floats, Ints
from macbook.campaign.records import Records
from macbook.campaign.views import Anybody, WholeTasks
from macbook.errors import InputError, option
from macbook.quality.audit.draw import check_count
from macbook.selection import (
    InformativeSelector,
    Pool,
    Query,
    Selector,
    TeachingSelector,
)

# Up to this share of a batch goes on second opinions, until each worker has had this many.
_CHECK_SHARE, _CHECKS_FOR_EACH = 1 / 3, 20
_CHECKS_FOR_A_PLATFORM = 200
# A worker is expected to decline as the crowd does, as firmly as if seen on this many questions.
_DECLINE_STRENGTH = 5


def next_batch(
    model: Any,
    records: Records,
    is_known: Bools,
    n: int,
    *,
    open_worker: bool,
    to_teach: bool,
    budget: float,
    available: Any,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Up to ``n`` questions, most useful first, with an empty ``answer`` column.

    ``is_known`` marks the questions that need no answer, shape (n_tasks, n_labels). With
    ``to_teach`` the questions are those that teach the model's classifier most.
    """
    answers = records.answers
    given = np.zeros((answers.n_tasks, answers.n_labels), dtype=np.int32)
    np.add.at(given, (answers.task, answers.label), 1)
    pending, declined = map(answers.query_codes, (records.pending, records.declined))
    closed = is_known.copy()
    # A platform may give a question that names no worker to anyone, so nobody else can have it.
    closed[answers.question_codes(records.pending[records.pending["worker"].isna()])] = True
    capacity, cost = _terms(records)
    asked = np.hstack([[answers.task, answers.label, answers.worker], pending, declined])
    terms = {"capacity": capacity, "cost": cost, "available": available}
    pool = _pool(asked, closed, answers.tasks, answers.workers, **terms)
    awaited = [Query(*query) for query in pending.T.tolist()]
    answer_rate: Any = _answer_rates(answers, declined)
    # A classifier that predicts the answers can judge the workers, with no second opinions.
    needs_checks = not model.uses_features
    owed = _checks_owed(answers, is_known, pool, pending)

    if open_worker:
        # For the same reason, a question that anyone holds must wait.
        closed[pending[0], pending[1]] = True
        if records.roster is not None or available is not None:
            closed |= pool.remaining == 0
            n = int(min(n, np.floor(capacity).sum()))
        owed = np.array([max(_CHECKS_FOR_A_PLATFORM - given[given > 1].sum(), 0)])
        model, awaited, answer_rate = Anybody(model, answers), [], 1.0
        pool = _pool(asked[:, :0], closed, answers.tasks, 1, cost=[usual_price(records)])
    pool.set_budget(budget)

    checks: list[Query] = []
    # While there are fresh questions enough, no two workers would meet, and none could be judged.
    if needs_checks and np.count_nonzero((given == 0) & (pool.asked == 0) & ~closed) > n:
        answered_once = ~closed & (given == 1) & (pool.asked <= 1)
        checks = _checks(answered_once, pool, owed, int(_CHECK_SHARE * n), rng)
    selector: Selector[Any] = InformativeSelector(
        pending=awaited + checks,
        features=records.features,
        answer_rate=answer_rate,
        # A single yes or no is too noisy for this to pay, as chapter 14 shows.
        with_reach=not answers.multilabel,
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
    how["budget"] /= n_labels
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


def usual_price(records: Records) -> float:
    """What one answer costs if the work is shared out as it has been so far."""
    effort = expected_effort(records)
    return float(np.average(prices(records), weights=effort)) if effort.any() else 1.0


def expected_effort(records: Records) -> Floats:
    """Each available worker's share of further work: as so far, or for a newcomer the mean."""
    given = np.bincount(records.answers.worker, minlength=records.answers.n_workers)
    usual = given.sum() / max(np.count_nonzero(given), 1) or 1.0
    return np.where(given > 0, given, usual) * (_terms(records)[0] >= 1)


def check_request(
    records: Records, n: int | None, budget: float | None, open_worker: bool, whole_tasks: bool
) -> int:
    """Refuse a request that cannot be met, before any model is fitted; else its most questions."""
    if n is not None:
        check_count(n, whole_tasks, records.answers)
    if budget is not None and not budget > 0:
        raise InputError(f"The budget must be a number above zero, not {budget}.")
    if n is None:
        n = _affordable(records, budget)
        check_count(max(n, records.answers.n_labels), whole_tasks, records.answers)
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
    return n


def _affordable(records: Records, budget: float | None) -> int:
    """The most questions that a budget can buy: all at the lowest price."""
    if budget is None or budget == np.inf:
        raise InputError(f"Say how many questions to ask, or give a {option('budget')}.")
    capacity, cost = _terms(records)
    if ((cost == 0) & (capacity == np.inf)).any():
        raise InputError(
            "A worker costs nothing, so a budget sets no limit: give that worker a capacity, or "
            "say how many questions to ask."
        )
    paid = cost[(capacity >= 1) & (cost > 0)]
    cheapest = paid.min() if len(paid) else 1.0
    return int(budget / cheapest * (1 + 1e-9) + capacity[cost == 0].sum())


def _checks(
    eligible: Bools, pool: Pool, owed: Floats, n: int, rng: np.random.Generator
) -> list[Query]:
    """Take up to ``n`` second opinions on the ``eligible`` questions, from workers who owe some."""
    checks: list[Query] = []
    owed, most_spent = owed.copy(), _CHECK_SHARE * pool.budget_left
    # At random: checking only the doubtful answers would show the crowd at its worst.
    for task, label in rng.permutation(np.argwhere(eligible)).tolist():
        if len(checks) == n or pool.spent >= most_spent or not (owed * (pool.capacity >= 1)).any():
            break
        if len(workers := np.flatnonzero(pool.is_open(task, label) & (owed > 0))):
            checks.append(Query(task, label, int(rng.choice(workers))))
            pool.take(checks[-1])
            owed[checks[-1].worker] -= 1
    return checks


def _checks_owed(answers: Answers, is_known: Bools, pool: Pool, pending: Ints) -> Floats:
    """How many more of each worker's answers should be compared with gold or with another's."""
    comparable = (pool.asked > 1) | is_known
    task, label, worker = np.hstack([[answers.task, answers.label, answers.worker], pending])
    checked = np.bincount(worker, comparable[task, label], minlength=answers.n_workers)
    # Getting to know a worker is not worth any price.
    affordable = pool.price <= 2 * pool.price[pool.capacity >= 1].min(initial=np.inf)
    return np.maximum(_CHECKS_FOR_EACH - checked, 0) * affordable


def _answer_rates(answers: Answers, declined: Ints) -> Floats:
    """The share of their questions that each worker is expected to answer, shape (n_workers,)."""
    given = np.bincount(answers.worker, minlength=answers.n_workers)
    asked = given + np.bincount(declined[2], minlength=answers.n_workers)
    usual = (given.sum() + 1) / (asked.sum() + 1)
    return (given + _DECLINE_STRENGTH * usual) / (asked + _DECLINE_STRENGTH)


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


def _pool(asked: Ints, closed: Bools, tasks: pd.Index, workers: Any, **terms: Any) -> Pool:
    """A pool without the queries ``asked``, shape (3, n), or the questions that are ``closed``."""
    task, label, worker = asked
    # A pool reads neither the values of answers nor those of gold, only where there are any.
    names = Answers.empty(tasks, workers, labels=closed.shape[1]).reindex(tasks=tasks)
    history = names.with_rows(task=task, label=label, worker=worker, value=np.zeros_like(task))
    return Pool(history, np.where(closed, 0.0, np.nan) if closed.any() else None, **terms)
