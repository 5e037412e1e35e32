"""How the default aggregator's constants were chosen, what its parts are worth, and its honesty."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from macbook.aggregation import BY_NAME, AutoAggregator
from macbook.aggregation.auto.model import Constants
from macbook.aggregation.pooling import Pooling
from macbook.answers import UNKNOWN
from macbook.arrays import Floats
from macbook.crowds.planted import plant_communities
from macbook.datasets import SINGLE_LABEL_CROWDS, CrowdData
from macbook.experiments.benchmark import benchmark, gold_scores
from macbook.studies.real_crowds import REPEATS, public_crowd
from macbook.studies.registry import Study, on_grid

GRID: Mapping[str, tuple[float, ...]] = {
    "competence": (0.5, 0.6, 0.7),
    "worker_strength": (1.5, 3.0, 6.0),
    "crowd_strength": (100.0, 200.0, 400.0),
    "concentration": (0.25, 0.5, 1.0),
    "correlation": (0.35, 0.5, 0.65),
}
"""The candidates. ``caution`` is not among them: real crowds would take any amount of it."""

ABLATIONS: Mapping[str, Mapping[str, float]] = {
    "the whole model": {},
    "pooled model alone": {"caution": 0.0},
    "no discount": {"correlation": 0.0},
    "crowd's matrix fixed": {"crowd_strength": 1e9},
    "half the caution": {"caution": Constants().caution / 2},
    "twice the caution": {"caution": Constants().caution * 2},
    "always dependent": {"caution": 1e9},
}
RIVALS = ("smoothed", "ds", "mace", "ebcc", "mixed", "auto")
CONFIDENCE_BINS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 0.995, 1.0)


class Variant(AutoAggregator):
    """``auto`` with other constants, which keeps what it averaged."""

    def __init__(self, changes: Mapping[str, float]) -> None:
        super().__init__()
        self.changes, self._constants = changes, replace(Constants(), **changes)

    def with_correlation(self, correlation: float) -> Floats:
        """The posterior at another correlation, which needs no new fit."""
        self._constants = replace(self._constants, correlation=correlation)
        return super()._average(*self._parts)

    def _average(self, pooling: Pooling, pooled: Floats, mixed: Floats) -> Floats:
        self._parts = pooling, pooled, mixed
        return super()._average(*self._parts)

    def _find_doubts(self, *found: Any) -> dict[str, str]:
        return {}


def best_constants(grid: pd.DataFrame) -> pd.Series:
    """For each constant, its value with the lowest mean NLPD in rows of ``auto_constants``."""
    return pd.Series({name: grid.groupby(name)["nlpd"].mean().idxmin() for name in GRID})


def best_combination(grid: pd.DataFrame) -> pd.Series:
    """The one combination of constants with the lowest NLPD, each family counting once."""
    by_family = grid.groupby([*GRID, "family"])["nlpd"].mean()
    return pd.Series(by_family.groupby(list(GRID)).mean().idxmin(), list(GRID))


def leave_one_family_out(
    grid: pd.DataFrame, choose: Callable[[pd.DataFrame], pd.Series] = best_constants
) -> pd.DataFrame:
    """For each crowd, its row of ``auto_constants`` at the constants that other families choose."""
    rows = [
        own[(own[list(GRID)] == choose(grid[grid["family"] != family])).all(axis=1)]
        for family, own in grid.groupby("family", sort=False)
    ]
    return pd.concat(rows, ignore_index=True)


def _constants(dataset: str, *values: float) -> pd.DataFrame:
    crowd, changes = public_crowd(dataset), dict(zip(GRID, values, strict=False))
    model, names = Variant(changes).fit(crowd.answers), {"dataset": dataset, "family": crowd.family}
    return pd.DataFrame(
        names | changes | {"correlation": r} | gold_scores(model.with_correlation(r), crowd)
        for r in GRID["correlation"]
    )


def _calibration(dataset: str, method: str) -> pd.DataFrame:
    crowd = public_crowd(dataset)
    posterior = BY_NAME[method]().fit(crowd.answers).posterior_
    truth = crowd.answers.encode_gold(crowd.gold)[:, 0]
    tasks = pd.DataFrame(
        {"confidence": posterior.max(axis=1), "right": posterior.argmax(axis=1) == truth}
    )[truth != UNKNOWN]
    bins = np.digitize(tasks["confidence"], CONFIDENCE_BINS[1:-1])
    grouped = tasks.groupby(pd.Series(bins, tasks.index, name="bin"))
    table = grouped.mean().assign(share=grouped.size() / len(tasks))
    return table.reset_index().assign(dataset=dataset, method=method)


def _one_accuracy(accuracies: Floats, n_classes: int) -> Floats:
    right = accuracies[:, None, None]
    return np.where(np.eye(n_classes), right, (1 - right) / (n_classes - 1))


def _spread(n_workers: int, low: float = 0.55) -> Floats:
    return np.linspace(low, 0.95, n_workers)


# Each has the communities to plant, the number of workers, and the answers per task.
SIMULATED: Mapping[str, tuple[Any, int, int]] = {
    "ordinary": (_one_accuracy(_spread(40), 4), 40, 5),
    "one answer a task": (_one_accuracy(_spread(40), 4), 40, 1),
    "two answers a task": (_one_accuracy(_spread(40), 4), 40, 2),
    "ask until one class leads by two": (_one_accuracy(_spread(40), 4), 40, 12),
    "thirty classes": (_one_accuracy(_spread(40, low=0.3), 30), 40, 3),
    "a rare class": (_one_accuracy(_spread(40, low=0.7), 2), 40, 3),
    "mostly spammers": (_one_accuracy(np.r_[_spread(16), [0.25] * 24], 4), 40, 5),
    "adversaries": (_one_accuracy(np.r_[_spread(30), [0.15] * 10], 2), 40, 5),
    "occasional equals": (_one_accuracy(np.array([0.75]), 2), 600, 3),
    "four communities": (4, 120, 6),
    "four communities, occasional": (4, 1200, 6),
}


@cache
def independent_crowd(scenario: str, seed: int) -> CrowdData:
    """One of ``SIMULATED``. In all of them the workers err independently."""
    communities, n_workers, per_task = SIMULATED[scenario]
    crowd = plant_communities(communities, n_workers, 1000, per_task, seed=seed)
    answers, gold = crowd.answers, crowd.gold
    if scenario == "a rare class":
        dropped = (crowd.truth == 1) & (np.arange(len(gold)) % 8 > 0)
        answers, gold = answers.take(~dropped[answers.task]), gold[~dropped]
    if scenario == "ask until one class leads by two":
        given = np.eye(answers.n_classes)[answers.value].reshape(len(gold), per_task, -1)
        votes = np.sort(given.cumsum(axis=1))
        settled = votes[..., -1] - votes[..., -2] >= 2
        answers = answers.take((settled.cumsum(axis=1) == settled).ravel())
    return CrowdData(f"{scenario} {seed}", answers, gold, family=scenario)


def _ablation(public: Any, simulated: Any, jobs: int) -> pd.DataFrame:
    variants = {name: Variant(changes) for name, changes in ABLATIONS.items()}
    independent = [independent_crowd(*case) for case in simulated]
    scores = benchmark(variants, [*public, *independent], jobs=jobs).drop(columns="seconds")
    return scores.assign(group=scores["group"].mask(scores["family"].isin(SIMULATED), "simulated"))


_CLOSE = {"accuracy": 0.004, "nlpd": 0.005, "estimated_error": 0.005}

STUDIES = (
    Study(
        "auto_constants",
        on_grid(_constants, SINGLE_LABEL_CROWDS, *list(GRID.values())[:-1]),
        partial(_constants, "zencrowd", 0.5, 6.0, 100.0, 1.0),
        keys=("dataset", *GRID),
        tolerance=_CLOSE,
    ),
    Study(
        "auto_ablation",
        partial(_ablation, SINGLE_LABEL_CROWDS, list(product(SIMULATED, REPEATS))),
        partial(_ablation, ["cf"], [("adversaries", 0)], 1),
        keys=("dataset", "method"),
        tolerance=_CLOSE,
    ),
    Study(
        "auto_calibration",
        on_grid(_calibration, SINGLE_LABEL_CROWDS, RIVALS),
        partial(_calibration, "sp", "auto"),
        keys=("dataset", "method", "bin"),
        tolerance={"right": 0.02, "share": 0.005},
    ),
    Study(
        "auto_awkward",
        lambda jobs: benchmark(RIVALS, ["ordinary", "awkward"], jobs=jobs).drop(columns="seconds"),
        partial(benchmark, "auto", "teams"),
        keys=("dataset", "method"),
        tolerance=_CLOSE | {"warnings": 0},
    ),
)
