"""How the cost of a MAC step grows with ten times the pool, the labels or the annotators.

The base is generated data with 50 features, 5 labels, 3 annotators, 50 initial instances and a
pool of 2000. Each case buys 200 answers for each label, and its next 200 single steps are timed,
in CPU time on one thread, at the paper's λ. The peer is the base case in the same run.
"""

import time

from threadpoolctl import threadpool_limits

from macbook.datasets import make_multilabel
from macbook.experiments import METHODS, Settings, ask_and_learn, follow_run, make_trial
from macbook.studies import save_benchmark

STEPS = 200


def step_seconds(pool: int = 2000, n_labels: int = 5, n_workers: int = 3) -> float:
    data = make_multilabel(pool + 100, 50, n_labels, random_state=0)
    share = 50 / (pool + 100)
    settings = Settings(
        queries=200 * n_labels,
        batch_size=100,
        initial_share=share,
        test_share=share,
        n_workers=n_workers,
    )
    trial = make_trial(data, settings)
    *_, (model, _) = follow_run("MAC", trial, settings)
    selector = METHODS["MAC"].selector(settings)
    run = ask_and_learn(
        model,
        selector,
        trial.crowd,
        model.answers_,
        trial.gold,
        queries=STEPS,
        every=STEPS,
        random_state=0,
    )
    next(run)
    start = time.process_time()
    next(run)
    return (time.process_time() - start) / STEPS


def main() -> None:
    base = step_seconds()
    larger = {"pool": {"pool": 20_000}, "labels": {"n_labels": 50}, "annotators": {"n_workers": 30}}
    rows = [("One step in the base case", 1e3 * base, "ms", "")]
    for name, change in larger.items():
        growth = step_seconds(**change) / base
        rows.append((f"Cost with ten times the {name}", growth, "times", "at most 10"))
    save_benchmark("mac_scaling", rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
