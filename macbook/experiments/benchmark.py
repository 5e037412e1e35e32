"""Aggregators against the gold labels of many crowds."""

import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from macbook.aggregation import BY_NAME, Aggregator
from macbook.answers import UNKNOWN, Answers, without_conflicts
from macbook.arrays import Floats
from macbook.crowds.awkward import AWKWARD_KINDS, simulate_awkward
from macbook.datasets import MULTI_LABEL_CROWDS, QUIZZES, SINGLE_LABEL_CROWDS, CrowdData, load_crowd
from macbook.errors import InputError, InputWarning
from macbook.experiments.parallel import run_all
from macbook.experiments.saved_runs import run_path
from macbook.experiments.statistics import paired_interval
from macbook.io.tables.files import PathLike
from macbook.metrics import score_posterior
from macbook.plugins import import_object, instance_of
from macbook.posterior import Posterior

BASELINE = "smoothed"
"""The smoothed vote, which has the majority's accuracy and is always scored."""

SEEDS = range(10)
GROUPS = {
    "crowds": SINGLE_LABEL_CROWDS,
    "quizzes": QUIZZES,
    "multilabel": MULTI_LABEL_CROWDS,
    "awkward": AWKWARD_KINDS,
}


def benchmark(
    methods: Any = "auto",
    datasets: str | CrowdData | Iterable[str | CrowdData] = ("crowds", "quizzes"),
    *,
    jobs: int = 1,
    cache: PathLike | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Score aggregators on crowds with gold labels. No aggregator sees the gold.

    Parameters
    ----------
    methods
        One or a list of: a name such as ``"auto"`` or ``"ebcc"``, ``"package.module:Class"``, a
        class, or an unfitted object. A dict gives them names of your own. Besides an
        :class:`~macbook.aggregation.Aggregator`, anything serves that takes a table of ``task,
        worker, label`` in ``fit_predict_proba`` or ``fit_predict``, as crowd-kit's classes do.
    datasets
        Names of public crowds, kinds of :func:`macbook.crowds.simulate_awkward` crowd, which get
        ten seeds each, or your own :class:`~macbook.datasets.CrowdData`. ``"crowds"``,
        ``"quizzes"``, ``"multilabel"`` and ``"awkward"`` stand for all of their kind.
    jobs, cache, scheduler, progress
        As for :func:`compare`.

    Returns
    -------
    DataFrame
        ``dataset, method, accuracy, nlpd, estimated_error, seconds, warnings, family, group``,
        with ``micro_f1`` for multi-label crowds. Tied classes share the credit, the estimated
        error is that of the questions with gold, and the seconds are CPU time on one thread.

    Examples
    --------
    >>> from macbook.crowds import simulate_awkward
    >>> from macbook.experiments import benchmark
    >>> scores = benchmark("ds", simulate_awkward("leniency"))
    >>> scores.sort_values("accuracy")["method"].tolist()
    ['smoothed', 'ds']
    """
    models = _models(methods)
    crowds = [
        (replace(crowd, answers=without_conflicts(crowd.answers)), group)
        for crowd, group in _crowds(datasets)
    ]
    if not crowds or len({crowd.name for crowd, _ in crowds}) < len(crowds):
        raise InputError("A benchmark needs at least one crowd, and a different name for each.")
    cases = [(crowd, group, *method) for crowd, group in crowds for method in models.items()]
    paths = [run_path(cache, case[:-1], case[-1:]) for case in cases] if cache else []
    runs = [partial(_score, *case[:-1], cloudpickle.dumps(case[-1])) for case in cases]
    return run_all(runs, paths, jobs=jobs, scheduler=scheduler, progress=progress)


def summarize_benchmark(scores: pd.DataFrame, baseline: str = BASELINE) -> pd.DataFrame:
    """A row for each group of crowds and method in a table from :func:`benchmark`.

    ``accuracy``, ``nlpd``, ``seconds`` and ``gap``, the distance between the estimated and the true
    error, are means over the crowds. ``worst`` is the lowest lead in accuracy over ``baseline``,
    on ``worst_set``. ``gain`` and ``nlpd_gain`` are mean leads over the families of crowds, with
    95% paired intervals: crowds of one family are no independent evidence, so they count once.
    """
    rows = []
    for (group, method), own in scores.groupby(["group", "method"], sort=False):
        own = own.set_index("dataset")
        base = scores[scores["method"] == baseline].set_index("dataset").reindex(own.index)
        if base["accuracy"].isna().any():
            raise InputError(f"The scores lack the baseline {baseline!r} on some crowds.")
        lead = own["accuracy"] - base["accuracy"]
        row = {"group": group, "method": method, **own[["accuracy", "nlpd"]].mean()}
        row["gap"] = (own["estimated_error"] + own["accuracy"] - 1).abs().mean()
        row |= {"seconds": own["seconds"].mean(), "worst": lead.min(), "worst_set": lead.idxmin()}
        for name, gains in (("gain", lead), ("nlpd_gain", base["nlpd"] - own["nlpd"])):
            by_family = gains.groupby(own["family"]).mean()
            interval = paired_interval(by_family, 0 * by_family)
            row |= dict(zip([name, f"{name}_low", f"{name}_high"], interval, strict=True))
        rows.append(row)
    return pd.DataFrame(rows)


def _models(methods: Any) -> dict[str, Any]:
    if not isinstance(methods, Mapping):
        listed = list(methods) if isinstance(methods, list | tuple) else [methods]
        names = [m if isinstance(m, str) else getattr(m, "__name__", repr(m)) for m in listed]
        methods = dict(zip(names, listed, strict=True))
    return {name: _model(method) for name, method in ({BASELINE: BASELINE} | {**methods}).items()}


def _model(method: Any) -> Any:
    given = method
    if isinstance(method, str):
        method = import_object(method) if ":" in method else BY_NAME.get(method.casefold())
        if method is None:
            choices = f"{', '.join(BY_NAME)}, or package.module:Class"
            raise InputError(f"There is no aggregator {given!r}; choose from {choices}.")
    if not (hasattr(method, "fit_predict") or hasattr(method, "fit_predict_proba")):
        raise InputError(f"{given} is no aggregator: it has no fit_predict or fit_predict_proba.")
    return instance_of(method) if isinstance(method, type) else method


def _crowds(datasets: Any, group: str | None = None) -> Iterator[tuple[CrowdData, str]]:
    """Each crowd, without what no aggregator reads, and the group that it is reported in."""
    for one in [datasets] if isinstance(datasets, str | CrowdData) else datasets:
        if isinstance(one, CrowdData):
            usual = "multilabel" if one.answers.multilabel else "crowds"
            crowd = CrowdData(one.name, one.answers, one.gold, family=one.family or one.name)
            yield crowd, group or ("quizzes" if one.name in QUIZZES else usual)
        elif one in GROUPS:
            yield from _crowds(GROUPS[one])
        elif one in (*AWKWARD_KINDS, "ordinary"):
            draws = (replace(simulate_awkward(one, seed=s), name=f"{one}_{s}") for s in SEEDS)
            yield from _crowds(draws, group=one)
        else:
            yield from _crowds(load_crowd(one))


def _score(crowd: CrowdData, group: str, method: str, pickled: bytes) -> pd.DataFrame:
    answers, model = crowd.answers, cloudpickle.loads(pickled)
    with threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", InputWarning)
        warnings.simplefilter("always", ConvergenceWarning)
        start = time.process_time()
        posterior = _posterior(model, answers, f"{method} on {crowd.name}")
        seconds = time.process_time() - start
    row = {"dataset": crowd.name, "method": method, **gold_scores(posterior, crowd)}
    about = {"seconds": seconds, "warnings": len(caught), "family": crowd.family, "group": group}
    return pd.DataFrame([row | about])


def gold_scores(posterior: Floats, crowd: CrowdData) -> dict[str, float]:
    """The scores of a ``posterior_``, and its estimated error on the questions that have gold."""
    answers = crowd.answers
    scores = score_posterior(posterior, answers, crowd.gold)
    scores.pop("average_recall", None)
    known = answers.encode_gold(crowd.gold) != UNKNOWN
    sure = Posterior.from_array(answers, posterior).confidence
    return scores | {"estimated_error": 1 - sure[known.ravel()].mean()}


def _posterior(model: Any, answers: Answers, run: str) -> Floats:
    """Any aggregator's probabilities, in the shape of ``posterior_``."""
    if isinstance(model, Aggregator):
        table = model.fit(answers).predict_proba()
    elif answers.multilabel:
        raise InputError(f"{run}: only an Aggregator can be given multi-label answers.")
    elif hasattr(model, "fit_predict_proba"):
        table = model.fit_predict_proba(answers.to_frame())
    else:
        table = pd.get_dummies(model.fit_predict(answers.to_frame()), dtype=float)
    if isinstance(table, pd.DataFrame) and not answers.multilabel:
        # A class that was never chosen may have no column.
        table = table.reindex(columns=answers.classes).fillna(0)
    posterior = np.asarray(answers.by_task_and_choice(table, f"the result of {run}"), dtype=float)
    sums_to_one = answers.multilabel or np.allclose(posterior.sum(axis=-1), 1, atol=1e-3)
    if not (sums_to_one and (posterior >= 0).all()):
        raise InputError(f"{run} did not give probabilities that sum to one over the classes.")
    return posterior
