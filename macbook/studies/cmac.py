"""CMAC under the paper's protocol, and where its lead comes from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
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
from macbook.models.cmac import PARTS
from macbook.selection import StagedSelector
from macbook.studies.registry import Study, on_grid
from macbook.studies.same_classifier import with_cmac_classifier
from macbook.studies.side_runs import side_trials
from macbook.studies.tables import RUNS

PROTOCOL = Settings()
SAME_CLASSIFIER = Settings(alpha=1.0, batch_size=100, every=1000)
ABLATION = Settings(queries=1500, every=500, batch_size=50, repeats=10)
WHOLE_BUDGET = Settings(every=4000, batch_size=400, repeats=10)
SAME_ON_IMAGE = ("MAC", "MV+ACT", "MV+RD")
CALIBRATION = Settings(queries=1000, every=1000, batch_size=50, repeats=3, alpha=1.0)
BIN_EDGES = (0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98)

_CMAC = METHODS["CMAC"]


def without(part: str) -> Method:
    """CMAC with one part of its model switched off."""
    return Method(f"no {part}", CommunityMAC(without=[part]), _CMAC.selector)


_RANDOM = Method("random queries", _CMAC.model, StagedSelector())
_MACS = Method("MAC's queries", _CMAC.model, METHODS["MAC"].selector)
_OF_CLASSIFIER = [*map(without, PARTS[: PARTS.index("communities")])]
_OF_WORKERS = [*map(without, PARTS[PARTS.index("communities") :])]

# Each part is tried where it can matter: a data set, changes to the settings, and the variants.
_ABLATION_CASES = {
    "Scene": ("scene", ABLATION, [*_OF_CLASSIFIER, _MACS, _RANDOM]),
    "Medical": ("medical", replace(ABLATION, queries=500), [without("adaptive prior")]),
    "Image": ("image", ABLATION, [without("F1 threshold"), without("adaptive prior")]),
    "Collages, 100 workers": (
        "collages",
        replace(ABLATION, crowd="communities"),
        [*_OF_WORKERS, _MACS],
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
    cases = {"scene": PAPER_METHODS, "image": SAME_ON_IMAGE}
    return pd.concat(
        _curves(name, [_CMAC, *map(with_cmac_classifier, rivals)], SAME_CLASSIFIER, jobs)
        for name, rivals in cases.items()
    )


def _ablation(jobs: int) -> pd.DataFrame:
    return pd.concat(
        _curves(dataset, [_CMAC, *variants], settings, jobs).assign(case=case)
        for case, (dataset, settings, variants) in _ABLATION_CASES.items()
    )


def _label_code(jobs: int) -> pd.DataFrame:
    """The code needs answered neighbours, of which the ablation's short runs have few."""
    methods = [_CMAC, without("label code")]
    return pd.concat(_curves(name, methods, WHOLE_BUDGET, jobs) for name in ("scene", "image"))


def _ceiling(dataset: str, repeat: int) -> pd.DataFrame:
    trial = make_trial(load_dataset(dataset), PROTOCOL, repeat)
    scores = clean_label_scores(_CMAC, trial, PROTOCOL)
    return pd.DataFrame([{"dataset": dataset, "repeat": repeat, **scores}])


def _reliability(method: str, trial: Trial) -> pd.DataFrame:
    """Stated probabilities against the truth, in bins, after the calibration run."""
    with threadpool_limits(1):
        *_, (model, bought) = follow_run(method, trial, CALIBRATION)
        unseen = model.predict_proba(trial.test_features)
    asked, applies, test_applies = bought.counts().sum(axis=2) > 0, trial.truth, trial.test_labels
    if not bought.multilabel:
        # Each class's probability is judged as that of a label.
        one_hot = np.eye(bought.n_classes, dtype=np.intp)
        asked = asked[:, 0]
        applies, test_applies = one_hot[applies[:, 0]], one_hot[test_applies[:, 0]]
    pairs = {
        "answered": (model.posterior_[asked].ravel(), applies[asked].ravel()),
        "unseen": (unseen.ravel(), test_applies.ravel()),
    }
    questions = pd.concat(
        pd.DataFrame({"questions": kind, "bin": np.digitize(p, BIN_EDGES), "p": p, "truth": truth})
        for kind, (p, truth) in pairs.items()
    )
    bins = questions.groupby(["questions", "bin"], as_index=False).agg(
        count=("p", "size"), stated=("p", "mean"), observed=("truth", "mean")
    )
    return bins.assign(dataset=trial.dataset, method=method, repeat=trial.repeat)


def _calibration(case: tuple[str, str], method: str, repeat: int) -> pd.DataFrame:
    return _reliability(method, side_trials(*case, replace(CALIBRATION, repeats=repeat + 1))[-1])


def _calibration_probe() -> pd.DataFrame:
    # Only a well-filled bin survives the small differences between machines.
    return _calibration(_CALIBRATED[1], "CMAC", 0).nlargest(1, "count")


_CALIBRATED = (("scene", "paper"), ("music", "recorded"))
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
        lambda: _first_point("scene", _RANDOM, ABLATION).assign(case="Scene"),
        ("case", *_KEYS),
        {"micro_f1": 0.005},
    ),
    Study(
        "cmac_label_code",
        _label_code,
        partial(_first_point, "image", _CMAC, WHOLE_BUDGET),
        _KEYS,
        _TOLERANCE,
    ),
    Study(
        "cmac_ceiling",
        on_grid(_ceiling, ("scene", "image"), range(PROTOCOL.repeats)),
        partial(_ceiling, "image", 0),
        ("dataset", "repeat"),
        {"micro_f1": 0.005},
    ),
    Study(
        "cmac_calibration",
        on_grid(_calibration, _CALIBRATED, ("MAC", "CMAC"), range(CALIBRATION.repeats)),
        _calibration_probe,
        ("dataset", "method", "repeat", "questions", "bin"),
        {"stated": 0.005, "observed": 0.01},
    ),
)
