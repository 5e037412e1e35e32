"""The other libraries' runs in the race of ``macbook.studies.race``, on the very same trials."""

from functools import partial

from rivals.activelab import ACTIVELAB
from rivals.activeml import IETHRESH, MARGIN
from rivals.audi import AUDI

from macbook.experiments.parallel import run_all
from macbook.studies import save_table
from macbook.studies.race import CASES, N_SEEDS, crowd_of, run

if __name__ == "__main__":
    runs = [
        partial(run, case, method, repeat)
        for case in CASES
        for method in (ACTIVELAB, MARGIN, IETHRESH, *[AUDI] * crowd_of(case).answers.multilabel)
        for repeat in range(N_SEEDS)
    ]
    save_table(
        "race_rivals",
        run_all(runs, jobs=-1, progress=True),
        command="python benchmarks/race.py",
        seed=0,
        peers=("cleanlab", "scikit-activeml", "alipy"),
    )
