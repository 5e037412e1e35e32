"""What the paper's whole experiment costs: eight methods, Scene and Image, five splits.

The runs buy 8000 answers each, one at a time, at λ = 0.001, in two processes. The peer is the
cheapest way to refit with a standard solver: one cold liblinear fit of one label for each answer
bought, timed on the first split of Scene with half of the answers in.
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from mac_step import liblinear_seconds
from threadpoolctl import threadpool_limits

from macbook.datasets import load_dataset
from macbook.experiments import PAPER_METHODS, Settings, compare, follow_run, make_trial
from macbook.studies import save_benchmark

PROTOCOL = Settings()
JOBS = 2


def main() -> None:
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as runs:
        curves = [
            compare(name, PAPER_METHODS, PROTOCOL, jobs=JOBS, cache=Path(runs))
            for name in ("scene", "image")
        ]
    seconds = time.perf_counter() - start
    n_answers = sum(table.groupby(["method", "repeat"]).queries.max().sum() for table in curves)

    halfway = replace(PROTOCOL, queries=PROTOCOL.queries // 2, every=PROTOCOL.queries // 2)
    trial = make_trial(load_dataset("scene"), halfway)
    with threadpool_limits(1):
        *_, (voter, _) = follow_run("MV+RD", trial, halfway)
        labels = range(trial.answers.n_labels)
        refit = np.mean([liblinear_seconds(trial, voter.answers_, label) for label in labels])
    speed_up = n_answers * refit / JOBS / seconds
    rows = [
        ("The paper's grid on two cores", seconds / 60, "min", "at most 5"),
        ("Speed-up over one liblinear fit per answer", speed_up, "times", ""),
    ]
    save_benchmark("paper_grid", rows)


if __name__ == "__main__":
    main()
