"""CMAC under the paper's protocol, and where its lead comes from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from macbook.datasets import load_dataset
from macbook.experiments import (
    METHODS,
    PAPER_METHODS,
    Method,
    Settings,
    Trial,
    clean_label_scores,
    compare,
    follow_run,
    make_trial,
)
from macbook.models import CommunityMAC
from macbook.models.community_mac import PARTS
from macbook.selection import InconsistentQuestions, StagedSelector, TeachingSelector
from macbook.selection.staged import most_expert_worker
from macbook.studies.registry import Study
from macbook.studies.same_classifier import with_cmac_classifier
from macbook.studies.side_runs import side_trials
from macbook.studies.tables import RUNS

PROTOCOL = Settings()
SAME_CLASSIFIER = Settings(alpha=1.0, batch_size=100, every=1000)
ABLATION = Settings(queries=2000, every=500, batch_size=50, repeats=3)
CALIBRATION = Settings(queries=1000, every=1000, batch_size=50, repeats=3, alpha=1.0)
BIN_EDGES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)

_CMAC = METHODS["CMAC"]


def without(part: str) -> Method:
    """CMAC with one part of its model switched off."""
    return Method(f"no {part}", lambda settings: CommunityMAC(without=[part]), _CMAC.selector)


def _asking(name: str, selector: StagedSelector | TeachingSelector) -> Method:
    return Method(name, _CMAC.model, lambda settings: selector)


_RANDOM = _asking("random queries", StagedSelector())
_MACS = _asking("MAC's queries", StagedSelector(InconsistentQuestions(), most_expert_worker))
_INCURIOUS = _asking("no curiosity", TeachingSelector(curiosity=0, repeat_discount=1))
_OF_CLASSIFIER = PARTS[: PARTS.index("communities")]

# Each part is tried where it can matter: a data set, changes to the settings, and the variants.
_ABLATION_CASES = {
    "Scene": ("scene", ABLATION, [*map(without, PARTS), _MACS, _RANDOM]),
    "Image": ("image", ABLATION, [*map(without, _OF_CLASSIFIER), _MACS, _RANDOM]),
    "Scene, 100 workers, no gold": (
        "scene",
        replace(ABLATION, crowd="communities", initial_share=0),
        [without("communities"), without("worker differences"), _MACS, _RANDOM],
    ),
}


def _curves(
    dataset: str, methods: Sequence[str | Method], settings: Settings, jobs: int
) -> pd.DataFrame:
    return compare(dataset, methods, settings, jobs=jobs, cache=RUNS, progress=True)


def _first_point(dataset: str, method: str | Method, settings: Settings) -> pd.DataFrame:
    return compare(dataset, method, replace(settings, queries=settings.every, repeats=1))


def _comparison(jobs: int) -> pd.DataFrame:
    return pd.concat(_curves(name, [_CMAC], PROTOCOL, jobs) for name in ("scene", "image"))


def _same_classifier(jobs: int) -> pd.DataFrame:
    methods = [_CMAC, _INCURIOUS, *map(with_cmac_classifier, PAPER_METHODS)]
    return _curves("scene", methods, SAME_CLASSIFIER, jobs)


def _ablation(jobs: int) -> pd.DataFrame:
    return pd.concat(
        _curves(dataset, [_CMAC, *variants], settings, jobs).assign(case=case)
        for case, (dataset, settings, variants) in _ABLATION_CASES.items()
    )


def _ceiling(dataset: str, repeat: int) -> pd.DataFrame:
    trial = make_trial(load_dataset(dataset), PROTOCOL, repeat)
    scores = clean_label_scores(_CMAC, trial, PROTOCOL)
    return pd.DataFrame([{"dataset": dataset, "repeat": repeat, **scores}])


def _ceilings(jobs: int) -> pd.DataFrame:
    cases = [(name, repeat) for name in ("scene", "image") for repeat in range(PROTOCOL.repeats)]
    return pd.concat(Parallel(jobs)(delayed(_ceiling)(*case) for case in cases))


def _reliability(method: str, trial: Trial) -> pd.DataFrame:
    """Stated probabilities against the truth, in bins, after the calibration run."""
    with threadpool_limits(1):
        *_, (model, bought) = follow_run(method, trial, CALIBRATION)
        unseen = model.predict_proba(trial.test_features)
    asked = bought.counts().any(axis=2)
    pairs = {
        "answered": (model.posterior_[asked], trial.truth[asked]),
        "unseen": (unseen.ravel(), trial.test_labels.ravel()),
    }
    questions = pd.concat(
        pd.DataFrame({"questions": kind, "bin": np.digitize(p, BIN_EDGES), "p": p, "truth": truth})
        for kind, (p, truth) in pairs.items()
    )
    bins = questions.groupby(["questions", "bin"], as_index=False).agg(
        count=("p", "size"), stated=("p", "mean"), observed=("truth", "mean")
    )
    return bins.assign(dataset=trial.dataset, method=method, repeat=trial.repeat)


def _calibration(jobs: int) -> pd.DataFrame:
    trials = side_trials("scene", "paper", CALIBRATION)
    trials += side_trials("music", "recorded", CALIBRATION)
    runs = (delayed(_reliability)(name, trial) for name in ("MAC", "CMAC") for trial in trials)
    return pd.concat(Parallel(jobs)(runs))


def _calibration_probe() -> pd.DataFrame:
    (trial,) = side_trials("music", "recorded", replace(CALIBRATION, repeats=1))
    # Only a well-filled bin survives the small differences between machines.
    return _reliability("CMAC", trial).nlargest(1, "count")


_KEYS = ("dataset", "method", "repeat", "queries")
_TOLERANCE = {"micro_f1": 0.03, "answer_accuracy": 0.05}

STUDIES = (
    Study(
        "cmac_comparison",
        _comparison,
        partial(_first_point, "image", _CMAC, PROTOCOL),
        _KEYS,
        _TOLERANCE,
    ),
    Study(
        "cmac_same_classifier",
        _same_classifier,
        partial(_first_point, "scene", with_cmac_classifier("MV+RD"), SAME_CLASSIFIER),
        _KEYS,
        _TOLERANCE,
    ),
    Study(
        "cmac_ablation",
        _ablation,
        lambda: _first_point("image", _RANDOM, ABLATION).assign(case="Image"),
        ("case", *_KEYS),
        {"micro_f1": 0.005},
    ),
    Study(
        "cmac_ceiling",
        _ceilings,
        partial(_ceiling, "image", 0),
        ("dataset", "repeat"),
        {"micro_f1": 0.005},
    ),
    Study(
        "cmac_calibration",
        _calibration,
        _calibration_probe,
        ("dataset", "method", "repeat", "questions", "bin"),
        {"stated": 0.005, "observed": 0.01},
    ),
)
