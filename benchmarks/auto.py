"""What the default aggregator costs, beside crowd-kit's DawidSkene at its defaults.

Both are given the same table of task, worker and label, so the times include encoding it. The
nine public crowds are timed one by one, the two libraries in turn, so that a busy machine slows
both. The simulated crowds have 5 classes, 5 answers a task, 500 answers a worker, and the four
planted kinds of worker. Times are CPU times on one thread.
"""

import time
from typing import Any

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene
from threadpoolctl import threadpool_limits

from macbook.aggregation import AutoAggregator
from macbook.crowds.planted import plant_communities
from macbook.datasets import SINGLE_LABEL_CROWDS, load_crowd
from macbook.studies import save_benchmark


def race(table: pd.DataFrame, *models: Any) -> list[float]:
    clock = [time.process_time()]
    for model in models:
        model.fit(table)
        clock.append(time.process_time())
    return list(np.diff(clock))


def simulated(n_tasks: int) -> pd.DataFrame:
    return plant_communities(4, n_tasks // 100, n_tasks, 5, n_classes=5).answers.to_frame()


def main() -> None:
    tables = [load_crowd(name).answers.to_frame() for name in SINGLE_LABEL_CROWDS]
    ours, theirs = np.transpose([race(table, AutoAggregator(), DawidSkene()) for table in tables])
    million, peer = race(simulated(200_000), AutoAggregator(), DawidSkene())
    (four_million,) = race(simulated(800_000), AutoAggregator())
    rows = [
        ("auto on the nine real crowds", ours.sum(), "s", ""),
        ("crowd-kit's DawidSkene on them", theirs.sum(), "s", ""),
        ("Speed-up over crowd-kit", theirs.sum() / ours.sum(), "times", "at least 1"),
        ("The smallest speed-up on one crowd", (theirs / ours).min(), "times", ""),
        ("auto on 1M answers", million, "s", ""),
        ("Speed-up over crowd-kit on 1M answers", peer / million, "times", "at least 1"),
        ("Cost of four times the answers", four_million / million, "times", "about 4"),
    ]
    save_benchmark("auto", rows, peers=("crowd-kit",))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
