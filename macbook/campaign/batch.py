"""From a fitted model and a campaign's records to the table of the next questions."""

from typing import Any

import numpy as np
import pandas as pd

from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Bools, Floats, Ints
from macbook.campaign.records import Records, question_codes
from macbook.errors import InputError, option
from macbook.models import CommunityMAC
from macbook.selection import (
    InformativeSelector,
    Pool,
    Query,
    Selector,
    StagedSelector,
    TeachingSelector,
)

MAX_BATCH = 100_000
# Up to this share of a batch goes on second opinions, until each worker has had this many.
_CHECK_SHARE, _CHECKS_FOR_EACH = 1 / 3, 20
_CHECKS_FOR_A_PLATFORM = 200
# What is assumed of a platform's workers before any has answered.
_STRANGER_ACCURACY = 0.75


def next_batch(
    model: Any, records: Records, n: int, *, open_worker: bool, rng: np.random.Generator
) -> pd.DataFrame:
    """Up to ``n`` questions, most useful first, with an empty ``answer`` column."""
    answers = records.answers
    given = np.zeros((answers.n_tasks, answers.n_labels), dtype=np.int32)
    np.add.at(given, (answers.task, answers.label), 1)
    pending = _codes(records.pending, answers)
    closed = answers.encode_gold(records.gold) != UNKNOWN
    # A platform may give a question that names no worker to anyone, so nobody else can have it.
    closed[question_codes(records.pending[records.pending["worker"].isna()], answers)] = True
    capacity, cost = _terms(records)
    asked = np.hstack(
        [[answers.task, answers.label, answers.worker], pending, _codes(records.declined, answers)]
    )
    pool = _pool(asked, closed, answers.n_workers, capacity=capacity, cost=cost)
    awaited = [Query(*query) for query in pending.T.tolist()]
    owed = _checks_owed(records, pool, pending)

    if open_worker:
        # For the same reason, a question that anyone holds must wait.
        closed[pending[0], pending[1]] = True
        if records.roster is not None:
            closed |= pool.remaining == 0
            n = int(min(n, np.floor(capacity).sum()))
        owed = np.array([max(_CHECKS_FOR_A_PLATFORM - given[given > 1].sum(), 0)])
        model, asked, awaited = _Anybody(model, answers), asked[:, :0], []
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
    if isinstance(model, CommunityMAC) and answers.multilabel:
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


def check_request(records: Records, n: int, open_worker: bool) -> None:
    """Refuse a request that cannot be met, before any model is fitted."""
    if not isinstance(n, int | np.integer) or not 1 <= n <= MAX_BATCH:
        raise InputError(f"A batch holds 1 to {MAX_BATCH:,} questions, not {n}.")
    if records.answers.n_classes < 2:
        raise InputError(
            "Only one class has been seen, so nothing is in doubt; name them all with "
            f"{option('classes')}."
        )
    if records.answers.n_workers == 0 and not open_worker:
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


def _checks_owed(records: Records, pool: Pool, pending: Ints) -> Floats:
    """How many more of each worker's answers should be compared with gold or with another's."""
    answers = records.answers
    comparable = (pool.asked > 1) | (answers.encode_gold(records.gold) != UNKNOWN)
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
        return np.full(len(workers), np.inf), np.ones(len(workers))
    terms = roster.reindex(workers).fillna({"capacity": 0, "cost": roster["cost"].mean()})
    return terms["capacity"].to_numpy(), terms["cost"].to_numpy()


def _pool(asked: Ints, closed: Bools, n_workers: int, **terms: Floats) -> Pool:
    """A pool without the queries ``asked``, shape (3, n), or the questions that are ``closed``."""
    task, label, worker = asked
    # A pool reads neither the values of answers nor those of gold, only where there are any.
    history = Answers.empty(len(closed), n_workers, labels=closed.shape[1]).with_rows(
        task=task, label=label, worker=worker, value=np.zeros_like(task)
    )
    return Pool(history, np.where(closed, 0.0, np.nan) if closed.any() else None, **terms)


class _Anybody:
    """A model's view of a crowd of one: whoever a platform picks, as it has picked so far."""

    def __init__(self, model: Any, answers: Answers) -> None:
        self.model, self.posterior_, self.n_classes = model, model.posterior_, answers.n_classes
        self.given = np.bincount(answers.worker, minlength=answers.n_workers)
        self.has_answers = len(answers) > 0
        wrong = (1 - _STRANGER_ACCURACY) / (self.n_classes - 1)
        self.stranger = np.where(np.eye(self.n_classes), _STRANGER_ACCURACY, wrong)[None]
        self.means: dict[int, tuple[Floats, Floats]] = {}

    def confusion(self, task: int, label: int) -> Floats:
        if not self.has_answers:
            return self.stranger
        matrices = self.model.confusion(task, label)
        # Most models give the very same matrices for all of a label's tasks.
        if label not in self.means or self.means[label][0] is not matrices:
            mean = np.einsum("w,wca->ca", self.given, matrices) / self.given.sum()
            self.means[label] = matrices, mean[None]
        return self.means[label][1]
