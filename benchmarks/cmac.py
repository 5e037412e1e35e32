"""What CMAC costs: a whole run beside MAC's, and one batch from a very large pool.

Run. The first repeat of the paper's protocol on Scene: 8000 queries, one at a time, scored every
200. MAC runs at λ = 1, where it is both better and faster than at the paper's λ. Both methods run
in this process, on one thread, and the figure is the ratio of their CPU times.

Pool. 100,000 generated instances with 50 features and 50 labels, and 500 simulated workers of
unequal accuracy. The model is fitted to 20,000 answers on 2000 tasks, with no gold. It then chooses
a batch of 100 queries and learns from their answers. Memory is the process's peak resident size,
data included, which is why this part goes first.
"""

import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from macbook.answers import Answers
from macbook.crowds import simulate_crowd
from macbook.datasets import load_dataset, make_multilabel
from macbook.experiments import Settings, learning_curve, make_trial
from macbook.models import CommunityMAC
from macbook.selection import Pool, TeachingSelector
from macbook.studies import save_benchmark

Row = tuple[str, float, str, str]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """The result of ``work`` and the CPU seconds that it took."""
    start = time.process_time()
    return work(), time.process_time() - start


def large_pool(n_tasks: int = 100_000, n_labels: int = 50, n_workers: int = 500) -> list[Row]:
    """Fit, choose one batch and learn from it."""
    data = make_multilabel(n_tasks, n_features=50, n_labels=n_labels, random_state=0)
    crowd = simulate_crowd(
        data.features, data.labels, "occasional", n_workers=n_workers, random_state=0
    )
    nobody = Answers.empty(n_tasks, n_workers, labels=n_labels)

    def ask(task: Any, label: Any, worker: Any) -> Answers:
        value = crowd.answer(task, label, worker)
        return nobody.with_rows(task=task, worker=worker, label=label, value=value)

    rng = np.random.default_rng(0)
    shape = (2000, n_labels, n_workers)
    answers = ask(*np.unravel_index(rng.choice(np.prod(shape), 20_000, replace=False), shape))
    model, fitting = timed(lambda: CommunityMAC().fit(data.features, answers))
    batch, choosing = timed(lambda: TeachingSelector().select(model, Pool(answers), 100, rng))
    _, learning = timed(lambda: model.partial_fit(ask(*np.transpose(batch))))
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    return [
        ("Large pool: peak memory", peak, "GB", "at most 4"),
        ("Large pool: first fit", fitting, "CPU s", ""),
        ("Large pool: choosing 100 queries", choosing, "CPU s", "seconds"),
        ("Large pool: learning from their answers", learning, "CPU s", ""),
    ]


def whole_run() -> list[Row]:
    """CMAC and MAC on the same trial."""
    settings = Settings(alpha=1.0)
    trial = make_trial(load_dataset("scene"), settings)
    _, ours = timed(lambda: learning_curve("CMAC", trial, settings))
    _, theirs = timed(lambda: learning_curve("MAC", trial, settings))
    return [
        ("8000 queries on Scene: CMAC", ours, "CPU s", ""),
        ("8000 queries on Scene: MAC at λ = 1", theirs, "CPU s", ""),
        ("8000 queries on Scene: CMAC over MAC", ours / theirs, "ratio", "at most 2"),
    ]


if __name__ == "__main__":
    with threadpool_limits(1):
        rows = large_pool() + whole_run()
    save_benchmark("cmac", rows)
