"""MACE and GLAD beside crowd-kit's, all at their defaults, on the 21 public crowds.

`macbook.experiments.benchmark` runs all four and scores them alike. The times are CPU times on one
thread, summed over the crowds. crowd-kit's MACE makes ten starts, and ours one, from the vote.
"""

from crowdkit import aggregation as crowd_kit

from macbook.experiments import benchmark
from macbook.studies import save_benchmark
from macbook.studies.tables import RUNS

MODELS = ("MACE", "GLAD")


def main() -> None:
    methods = {name: name.lower() for name in MODELS}
    methods |= {f"crowd-kit {name}": getattr(crowd_kit, name) for name in MODELS}
    scores = benchmark(methods, "crowds", cache=RUNS, progress=True)
    accuracy, seconds = (
        scores.pivot(index="dataset", columns="method")[column]
        for column in ("accuracy", "seconds")
    )
    rows = []
    for name in MODELS:
        peer = f"crowd-kit {name}"
        rows += [
            (f"{name}: mean accuracy", accuracy[name].mean(), "", "at most 0.01 below crowd-kit's"),
            (f"{peer}: mean accuracy", accuracy[peer].mean(), "", ""),
            (
                f"{name}: speed-up",
                seconds[peer].sum() / seconds[name].sum(),
                "times",
                "at least 10",
            ),
            (
                f"{name}: the smallest on one crowd",
                (seconds[peer] / seconds[name]).min(),
                "times",
                "",
            ),
        ]
    save_benchmark("mace_glad", rows, peers=("crowd-kit",))


if __name__ == "__main__":
    main()
