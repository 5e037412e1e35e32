"""The race on real crowds, from no answers: the default cycle and the plain plans.

``benchmarks/race.py`` runs the other libraries on the same trials.
"""

import time
import warnings
from dataclasses import replace
from functools import cache

import pandas as pd

from macbook.datasets import CrowdData, load_crowd
from macbook.errors import InputWarning
from macbook.experiments import Method, Settings, Trial, learning_curve, recorded_trial
from macbook.experiments.replay import with_features
from macbook.studies.registry import Study, on_grid

N_SEEDS = 10
CASES = {
    "news, TF-IDF": ("news", None),
    "news, encoder": ("news", "sentence-transformers/all-MiniLM-L6-v2"),
    "labelme": ("labelme", None),
    "music": ("music", None),
    "brighter": ("brighter", None),
}
"""Each case's crowd and encoder. The encoder needs macbook's ``text`` extra."""

OWN = ("default", "one-answer", "three-votes", "margin")


@cache
def crowd_of(case: str) -> CrowdData:
    """A case's crowd, with its features."""
    name, encoder = CASES[case]
    return with_features(load_crowd(name), encoder)


def trial_of(case: str, repeat: int, queries: int | None = None) -> tuple[Trial, Settings]:
    """Rounds of 100 answers, up to 1000, or 3000 in multi-label work, where each is one bit."""
    crowd = crowd_of(case)
    whole = 3000 if crowd.answers.multilabel else 1000
    settings = Settings(queries=queries or whole, every=100, batch_size=100, initial_share=0)
    return recorded_trial(crowd, settings, repeat), settings


def run(case: str, method: str | Method, repeat: int, queries: int | None = None) -> pd.DataFrame:
    """One learning curve, with the CPU seconds that the whole of it took, scoring included."""
    trial, settings = trial_of(case, repeat, queries)
    start = time.process_time()
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        curve = learning_curve(method, replace(trial, dataset=case), settings)
    return curve.drop(columns="cost").assign(seconds=time.process_time() - start)


def _probe() -> pd.DataFrame:
    """The first round on a crowd of each kind, since the default treats the kinds differently."""
    return pd.concat(run(case, own, 0, 100) for case in ("music", "brighter") for own in OWN[:2])


STUDIES = (
    Study(
        "race_own",
        on_grid(run, CASES, OWN, range(N_SEEDS)),
        _probe,
        keys=("dataset", "method", "repeat", "queries"),
        tolerance={"labels_micro_f1": 0.05},
    ),
)
