"""What the parts of the default's rule are worth, and how good its advice on stopping is."""

import warnings
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.campaign.last_round import LastRound, gain_between
from macbook.errors import InputWarning
from macbook.experiments import Method, follow_run
from macbook.models import Learner
from macbook.posterior import Posterior
from macbook.selection import InformativeSelector, Pool, Query
from macbook.studies.race import CASES, N_SEEDS, run, trial_of
from macbook.studies.registry import Study, on_grid

ABLATED_AT = 500


class _Refitted(Learner):
    """A learner that starts afresh in each round, as a campaign's does."""

    def fit(self, features: Any, answers: Any, gold: Any = None, predictions: Any = ()) -> Self:
        self.features_: Floats = features
        return super().fit(features, answers, gold)

    def partial_fit(self, answers: Answers) -> Self:
        return self.fit(self.features_, self.answers_.extend(answers))


@dataclass(frozen=True)
class _Rule:
    """The default's selector, with or without the reach, and with no second opinions at random."""

    with_reach: bool
    reads_model = True

    def select(self, model: Any, pool: Pool, n: int, rng: np.random.Generator) -> list[Query]:
        selector = InformativeSelector(features=model.features_, with_reach=self.with_reach)
        return selector.select(model, pool, n, rng)


def _ablation(case: str, with_reach: bool, repeat: int, queries: int = ABLATED_AT) -> pd.DataFrame:
    name = "with reach" if with_reach else "without"
    method = Method(name, _Refitted(), _Rule(with_reach), scaled=False)
    curve = run(case, method, repeat, queries)
    return curve[["dataset", "method", "repeat", "queries", "labels_micro_f1", "micro_f1"]]


def _advice(case: str, repeat: int, queries: int = 1500) -> pd.DataFrame:
    """For each round of the default: its estimated and true gain, and the advice that followed."""
    trial, settings = trial_of(case, repeat, queries)
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        rounds = [
            Posterior.from_array(trial.answers, model.posterior_)
            for model, _ in follow_run("default", trial, settings)
        ]
    rows, truth, size = [], trial.truth.ravel(), settings.every
    for number, (before, now) in enumerate(pairwise(rounds), start=1):
        last = LastRound(size, size, *gain_between(before, now))
        true = np.sum(now.chosen == truth) - np.sum(before.chosen == truth)
        rows.append((case, repeat, size * number, last.gained, true, last.is_worth_more))
    return pd.DataFrame(
        rows, columns=["dataset", "repeat", "queries", "estimated", "true", "go_on"]
    )


STUDIES = (
    Study(
        "budget_reach",
        on_grid(_ablation, CASES, (True, False), range(N_SEEDS)),
        partial(_ablation, "music", True, 0, 100),
        keys=("dataset", "method", "repeat", "queries"),
        tolerance={"labels_micro_f1": 0.05},
    ),
    Study(
        "budget_advice",
        on_grid(_advice, CASES, range(5)),
        partial(_advice, "music", 0, 100),
        keys=("dataset", "repeat", "queries"),
        tolerance={"true": 35},
    ),
)
