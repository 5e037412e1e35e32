"""Every method on every repeat, in parallel."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from macbook.datasets import MultiLabelData, load_dataset
from macbook.errors import InputError
from macbook.experiments.methods import PAPER_METHODS, Method, find_method
from macbook.experiments.parallel import run_all
from macbook.experiments.run import learning_curve
from macbook.experiments.saved_runs import run_path
from macbook.experiments.settings import Settings
from macbook.experiments.trial import Trial, make_trial
from macbook.io.tables.files import PathLike


def compare(
    dataset: PathLike | MultiLabelData,
    methods: str | Method | Iterable[str | Method] = PAPER_METHODS,
    settings: Settings | None = None,
    *,
    jobs: int = 1,
    cache: PathLike | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Learning curves of several methods with a simulated crowd.

    Parameters
    ----------
    dataset
        Whatever :func:`macbook.datasets.load_dataset` takes.
    methods
        Names, or :class:`Method` objects of your own. By default the paper's eight.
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
        ``dataset, method, repeat, queries, micro_f1, macro_f1, answer_accuracy``. The last is the
        share of right answers among all that the run has bought so far.

    Examples
    --------
    >>> curves = compare("collages", ["MAC", "MV+RD"], Settings(queries=20, every=10, repeats=1))
    >>> curves["queries"].tolist()
    [0, 10, 20, 0, 10, 20]
    """
    settings = settings or Settings()
    chosen = _distinct([methods] if isinstance(methods, str | Method) else methods)
    data = load_dataset(dataset)
    trials = [make_trial(data, settings, repeat) for repeat in range(settings.repeats)]
    return run_grid(
        trials, chosen, settings, jobs=jobs, cache=cache, scheduler=scheduler, progress=progress
    )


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
    """Like :func:`compare`, on trials of your own, such as those of a recorded crowd."""
    runs = [(method, trial) for method in _distinct(methods) for trial in trials]

    def path(folder: PathLike, method: Method, trial: Trial) -> Path:
        # Asking for more repeats does not change the earlier ones.
        inputs = (trial, replace(settings, repeats=1), method.name)
        return run_path(folder, inputs, (method.model(settings), method.selector(settings)))

    paths = [path(cache, *run) for run in runs] if cache else []
    curves = [partial(learning_curve, *run, settings) for run in runs]
    return run_all(curves, paths, jobs=jobs, scheduler=scheduler, progress=progress)


def _distinct(methods: Iterable[str | Method]) -> list[Method]:
    found = list(dict.fromkeys(map(find_method, methods)))
    if not found or len({method.name for method in found}) < len(found):
        raise InputError("A comparison needs at least one method, and a different name for each.")
    return found
