"""The small comparisons of chapters 3, 5, 6 and 7 on the built-in collages, over twenty splits.

A chapter's own run has a few splits: enough for a figure, and too few for a finding.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from macbook.crowds import CROWD_KINDS
from macbook.experiments import METHODS, PAPER_METHODS, Method, Settings, compare
from macbook.selection import Model, Pool, StagedSelector, most_expert_worker
from macbook.studies.paper import code_for_everyone
from macbook.studies.registry import Study
from macbook.studies.tables import RUNS

REPEATS = 20

Cases = Mapping[str, tuple[Sequence[str | Method], Settings]]
"""The methods and settings of each comparison in a table, by name."""


def doubtful_questions(
    model: Model, pool: Pool, rng: np.random.Generator
) -> Iterator[tuple[int, int]]:
    """The uncertainty sampling that chapter 6 builds: least asked first, then nearest to 1/2."""
    certainty = np.abs(model.posterior_ - 0.5)
    while pool.remaining.any():
        rank = np.where(pool.remaining > 0, pool.asked + certainty, np.inf)
        yield divmod(int(rank.argmin()), pool.n_labels)


_RANDOM = Settings(queries=1500, every=1500, repeats=REPEATS, alpha=1.0)
_CODE_FOR_WORKERS = Method("MCR+RD+CODE", code_for_everyone, METHODS["MCR+RD"].selector)
CODE: Cases = {
    "paper": (["SCR+RD", "MCR+RD", _CODE_FOR_WORKERS], replace(_RANDOM, every=300)),
    "more known labels": (
        ["SCR+RD", "MCR+RD"],
        replace(_RANDOM, queries=0, initial_share=0.1, n_neighbors=3),
    ),
}

_LEARNERS = ("SCR+RD", "SMV+RD")
CROWDS: Cases = {
    **{kind: (_LEARNERS, replace(_RANDOM, crowd=kind)) for kind in CROWD_KINDS},
    "paper, noise 0.5": (_LEARNERS, replace(_RANDOM, noise=0.5)),
}

_ACTIVE = Settings(queries=300, every=60, batch_size=20, repeats=REPEATS, alpha=1.0)
_DOUBT = Method(
    "DOUBT",
    METHODS["MAC"].model,
    lambda settings: StagedSelector(doubtful_questions, most_expert_worker),
)
QUERIES: Cases = {
    "batches of 1": (["MAC"], replace(_ACTIVE, batch_size=1)),
    "batches of 20": ([*PAPER_METHODS, _DOUBT], _ACTIVE),
    "batches of 300": (["MAC"], replace(_ACTIVE, batch_size=300, every=300)),
}

_SHORT = Settings(queries=240, every=30, repeats=REPEATS)
PRIORS: Cases = {
    "weak prior": (["MAC", "MV+RD"], replace(_SHORT, alpha=0.001)),
    "firm prior": (["MAC", "MV+RD"], replace(_SHORT, alpha=1.0)),
}


def _curves(cases: Cases, jobs: int) -> pd.DataFrame:
    tables = [
        compare("collages", methods, settings, jobs=jobs, cache=RUNS).assign(case=case)
        for case, (methods, settings) in cases.items()
    ]
    return pd.concat(tables, ignore_index=True)


def _stable_rows(cases: Cases, case: str) -> pd.DataFrame:
    """The part of one split that rounding cannot move, because each fit has a single optimum.

    That is every method before its first query, and the votes on random queries throughout.
    """
    methods, settings = cases[case]
    first_split = replace(settings, repeats=1)
    tables = [
        compare(
            "collages",
            method,
            first_split if method in ("MV+RD", "SMV+RD") else replace(first_split, queries=0),
        )
        for method in methods
    ]
    return pd.concat(tables, ignore_index=True).assign(case=case)


def _study(name: str, cases: Cases, probed: str) -> Study:
    return Study(
        name,
        partial(_curves, cases),
        partial(_stable_rows, cases, probed),
        keys=("case", "method", "repeat", "queries"),
        tolerance={"micro_f1": 0.005, "answer_accuracy": 0.001},
    )


STUDIES = (
    _study("collages_code", CODE, "paper"),
    _study("collages_crowds", CROWDS, "spammers"),
    _study("collages_queries", QUERIES, "batches of 20"),
    _study("collages_priors", PRIORS, "firm prior"),
)
