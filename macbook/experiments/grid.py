"""Every method on every repeat, in parallel."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from macbook.answers import UNKNOWN
from macbook.datasets import CrowdData, MultiLabelData, load_crowd, load_dataset
from macbook.datasets.crowds import CROWDS
from macbook.errors import InputError, warn
from macbook.experiments.methods import PAPER_METHODS, Method, find_method
from macbook.experiments.parallel import Run, run_all
from macbook.experiments.replay import recorded_trial, reference_scores, with_features
from macbook.experiments.run import learning_curve
from macbook.experiments.saved_runs import run_path
from macbook.experiments.settings import Settings
from macbook.experiments.trial import Trial, make_trial
from macbook.io.tables.files import PathLike
from macbook.models.mac.linear import LinearLearner

RECORDED = "recorded"


def compare(
    dataset: PathLike | MultiLabelData | CrowdData,
    methods: str | Method | Iterable[str | Method] = PAPER_METHODS,
    settings: Settings | None = None,
    *,
    jobs: int = 1,
    cache: PathLike | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Learning curves of several methods with a simulated crowd, or with a real one replayed.

    Parameters
    ----------
    dataset
        For a simulated crowd, whatever :func:`macbook.datasets.load_dataset` takes. For a replay,
        a crowd with features or texts, or its name: see :func:`recorded_trial`.
    methods
        Names, ``package.module:name``, or :class:`Method` objects of your own.
        By default the paper's eight.
    settings
        By default the paper's protocol.
    jobs
        How many runs go at once; -1 for one on each core. The results do not depend on it.
    cache
        A folder for finished runs. Those with the same data, method and settings are reused,
        unless their file is damaged.
    scheduler
        The address of a Dask scheduler to run on, in place of this machine.
    progress
        Show a progress bar.

    Returns
    -------
    DataFrame
        ``dataset, method, repeat, queries``; the classifier's ``micro_f1, macro_f1, accuracy,
        hamming_loss`` on the test set; the same four for the pool's own labels, as
        ``labels_micro_f1`` and so on; and the ``answer_accuracy`` and ``cost`` of all that the run
        has bought so far. With a budget, ``budget`` is what it could have spent so far. The scores
        are those of :func:`macbook.metrics.label_scores`.

    Examples
    --------
    >>> from macbook.experiments import Settings, compare
    >>> curves = compare("collages", ["MAC", "MV+RD"], Settings(queries=20, every=10, repeats=1))
    >>> curves["queries"].tolist()
    [0, 10, 20, 0, 10, 20]
    """
    settings = settings or Settings()
    chosen = _distinct([methods] if isinstance(methods, str | Method) else methods, settings)
    trials = make_trials(dataset, settings)
    return run_grid(
        trials, chosen, settings, jobs=jobs, cache=cache, scheduler=scheduler, progress=progress
    )


def compare_references(
    dataset: str | CrowdData,
    method: str | Method,
    settings: Settings | None = None,
    *,
    jobs: int = 1,
    cache: PathLike | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Two scores to set beside a replay's curves, on the splits that :func:`compare` makes.

    The result has ``dataset, method, repeat, reference, micro_f1, macro_f1``. The references are a
    ``constant guess``, and ``all answers``: the method's model, fitted to everything recorded.
    """
    settings = settings or Settings()
    trials = make_trials(dataset, replace(settings, crowd=RECORDED))
    runs, paths = _runs(reference_scores, trials, [method], settings, cache)
    return run_all(runs, paths, jobs=jobs, scheduler=scheduler)


def make_trials(dataset: PathLike | MultiLabelData | CrowdData, settings: Settings) -> list[Trial]:
    """Every repeat of a comparison."""
    repeats = range(settings.repeats)
    if isinstance(dataset, str) and dataset.casefold() in CROWDS:
        dataset = load_crowd(dataset.casefold())
    if not isinstance(dataset, CrowdData):
        if settings.crowd == RECORDED:
            raise InputError(
                f"{dataset} has no recorded answers; replay brighter, news, music, labelme or a "
                "crowd of your own."
            )
        data = load_dataset(dataset)
        return [make_trial(data, settings, repeat) for repeat in repeats]
    simulated = (settings.crowd, settings.n_workers, settings.noise)
    if simulated not in ((RECORDED, None, None), (Settings.crowd, None, None)):
        raise InputError(f"{dataset.name} is a real crowd, so its kind, size and noise are given.")
    recorded = with_features(dataset)
    return [recorded_trial(recorded, settings, repeat) for repeat in repeats]


def run_grid(
    trials: Sequence[Trial],
    methods: Iterable[str | Method],
    settings: Settings,
    *,
    jobs: int = 1,
    cache: PathLike | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Like :func:`compare`, on trials of your own."""
    runs, paths = _runs(learning_curve, trials, methods, settings, cache)
    return run_all(runs, paths, jobs=jobs, scheduler=scheduler, progress=progress)


def _runs(
    measure: Callable[[Method, Trial, Settings], pd.DataFrame],
    trials: Sequence[Trial],
    methods: Iterable[str | Method],
    settings: Settings,
    cache: PathLike | None,
) -> tuple[list[Run], list[Path]]:
    """``measure`` for every method and trial, and where in the cache each result belongs."""
    methods = _distinct(methods, settings)
    settings = _with_fewer_neighbors(settings, methods, trials)
    for trial in trials:
        settings.cost(trial.answers.workers)
    cases = [(method, trial) for method in methods for trial in trials]

    def path(folder: PathLike, method: Method, trial: Trial) -> Path:
        # Asking for more repeats does not change the earlier ones.
        own = replace(settings, repeats=1)
        inputs = (measure.__name__, trial, own, method.name, method.batch_size, method.scaled)
        return run_path(folder, inputs, (*method.parts(settings), trial.crowd))

    paths = [path(cache, *case) for case in cases] if cache else []
    return [partial(measure, *case, settings) for case in cases], paths


def _with_fewer_neighbors(
    settings: Settings, methods: Sequence[Method], trials: Sequence[Trial]
) -> Settings:
    """Lower k to the size of the initial set, and say so once instead of in every run."""
    known = (trial.answers.encode_gold(trial.gold) != UNKNOWN for trial in trials)
    size = min((int(is_known.all(axis=1).sum()) for is_known in known), default=0)
    models = (method.model(settings) for method in methods)
    if not any(isinstance(m, LinearLearner) and 0 < size < m.n_neighbors for m in models):
        return settings
    if size < settings.n_neighbors:
        warn(f"The initial set has {size} tasks, so the label code's k is lowered to that.")
    return replace(settings, n_neighbors=min(size, settings.n_neighbors))


def _distinct(methods: Iterable[str | Method], settings: Settings) -> list[Method]:
    """The methods, each checked before any is run."""
    found = list(dict.fromkeys(map(find_method, methods)))
    if not found or len({method.name for method in found}) < len(found):
        raise InputError("A comparison needs at least one method, and a different name for each.")
    for method in found:
        method.parts(settings)
    return found
