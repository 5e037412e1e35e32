"""MAC and CMAC on real crowds that have features: ``brighter`` replayed, and ``labelme``."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from macbook.aggregation import AutoAggregator, MajorityVote
from macbook.crowds import RecordedCrowd
from macbook.datasets import load_crowd
from macbook.experiments import (
    METHODS,
    PAPER_METHODS,
    Settings,
    compare,
    compare_references,
    recorded_trial,
)
from macbook.experiments.replay import with_features
from macbook.models import CommunityMAC, Learner
from macbook.studies.registry import Study, on_grid
from macbook.studies.same_classifier import with_cmac_classifier
from macbook.studies.tables import RUNS

REPLAY = Settings(queries=3000, every=500, batch_size=20, alpha=1.0)
ENCODERS = {
    "TF-IDF": None,
    "encoder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
"""The second needs macbook's ``text`` extra."""

SAME_CLASSIFIER = ("MAC", "MV+ACT", "MV+RD")


def _brighter(jobs: int) -> pd.DataFrame:
    """The rows of the two references have no count of queries."""
    tables = []
    for features, encoder in ENCODERS.items():
        data = with_features(load_crowd("brighter"), encoder)
        run = partial(compare, data, settings=REPLAY, jobs=jobs, cache=RUNS, progress=True)
        frame = compare_references(data, "CMAC", REPLAY, jobs=jobs, cache=RUNS)
        frame["method"] = frame.pop("reference")
        parts = {
            "own": pd.concat([run([*PAPER_METHODS, "CMAC"]), frame]),
            "CMAC's": run([*map(with_cmac_classifier, SAME_CLASSIFIER)]),
        }
        tables += [table.assign(features=features, classifier=at) for at, table in parts.items()]
    return pd.concat(tables)


def _brighter_probe() -> pd.DataFrame:
    curves = compare("brighter", ["CMAC", "MV+RD"], replace(REPLAY, queries=0, repeats=1))
    return curves.assign(features="TF-IDF", classifier="own")


def _with_every_answer(features: str, repeat: int) -> pd.DataFrame:
    """How many labels CMAC finds in ``brighter``, once it has all the recorded answers."""
    data = with_features(load_crowd("brighter"), ENCODERS[features])
    trial = recorded_trial(data, REPLAY, repeat)
    assert isinstance(trial.crowd, RecordedCrowd)
    pool, unseen = trial.inputs(METHODS["CMAC"].scaled)
    with threadpool_limits(1):
        model = CommunityMAC().fit(pool, trial.crowd.answers, trial.gold)
        shares = {
            "pool_true": trial.truth.mean(),
            "pool_believed": model.posterior_.mean(),
            "test_true": trial.test_labels.mean(),
            "test_predicted": model.predict(unseen).mean(),
        }
    return pd.DataFrame([{"features": features, "repeat": repeat, **shares}])


_LOGISTIC = make_pipeline(StandardScaler(), LogisticRegression(C=0.01))
LEARNERS = {
    "logistic regression, vote": Learner(_LOGISTIC, MajorityVote()),
    "logistic regression, auto": Learner(_LOGISTIC),
    "kernel, vote": Learner(workers=MajorityVote()),
    "kernel, auto": Learner(),
    "kernel, communities": CommunityMAC(),
}


def _single_label(dataset: str, method: str) -> pd.DataFrame:
    """Accuracy on the answered tasks and on the test set, from all the answers and no gold."""
    data = load_crowd(dataset)
    truth, row = data.gold[data.answers.tasks].to_numpy(), {"dataset": dataset, "method": method}
    with threadpool_limits(1):
        if method in LEARNERS:
            model = clone(LEARNERS[method]).fit(data.features, data.answers)
            scores = {"test": model.score(data.test_features, data.test_gold)}
        else:
            model, scores = AutoAggregator().fit(data.answers), {"test": np.nan}
    return pd.DataFrame(
        [row | {"answered": np.mean(model.labels_table()["label"] == truth)} | scores]
    )


STUDIES = (
    Study(
        "replay_brighter",
        _brighter,
        _brighter_probe,
        keys=("features", "classifier", "method", "repeat", "queries"),
        tolerance={"micro_f1": 0.01},
    ),
    Study(
        "replay_label_shares",
        on_grid(_with_every_answer, ENCODERS, range(REPLAY.repeats)),
        partial(_with_every_answer, "TF-IDF", 0),
        keys=("features", "repeat"),
        tolerance={"pool_believed": 0.01, "test_predicted": 0.02},
    ),
    Study(
        "learner_single_label",
        on_grid(_single_label, ("labelme", "music"), ("no features, auto", *LEARNERS)),
        partial(_single_label, "labelme", "kernel, auto"),
        keys=("dataset", "method"),
        tolerance={"answered": 0.01, "test": 0.01},
    ),
)
