"""Every method on every repeat, in parallel."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from macbook.datasets import MultiLabelData, load_dataset
from macbook.errors import InputError
from macbook.experiments.methods import PAPER_METHODS, Method, find_method
from macbook.experiments.run import learning_curve
from macbook.experiments.saved_runs import load_run, run_path, save_run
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
    if jobs == 0:
        raise InputError("jobs must be 1 or more, or -1 for every core.")
    runs = [(method, trial) for method in _distinct(methods) for trial in trials]
    paths = [run_path(Path(cache).expanduser(), *run, settings) for run in runs] if cache else []
    saved = (load_run(path, *runs[i]) for i, path in enumerate(paths))
    curves = {i: curve for i, curve in enumerate(saved) if curve is not None}
    waiting = [
        partial(_numbered_curve, i, *run, settings) for i, run in enumerate(runs) if i not in curves
    ]
    finished = _on_cluster(waiting, scheduler) if scheduler else _on_this_machine(waiting, jobs)
    with tqdm(total=len(runs), initial=len(curves), unit="run", disable=not progress) as bar:
        # This process does the saving, so the workers of a cluster need no shared disk.
        for i, curve in finished:
            curves[i] = curve
            if cache:
                save_run(paths[i], curve)
            bar.update()
    return pd.concat([curves[i] for i in range(len(runs))], ignore_index=True)


def _numbered_curve(
    number: int, method: Method, trial: Trial, settings: Settings
) -> tuple[int, pd.DataFrame]:
    return number, learning_curve(method, trial, settings)


def _distinct(methods: Iterable[str | Method]) -> list[Method]:
    found = list(dict.fromkeys(map(find_method, methods)))
    if not found or len({method.name for method in found}) < len(found):
        raise InputError("A comparison needs at least one method, and a different name for each.")
    return found


def _on_this_machine(calls: Sequence[Callable[[], Any]], jobs: int) -> Iterator[Any]:
    parallel = Parallel(
        jobs,
        return_as="generator_unordered",
        batch_size=1,
        initializer=_end_with_parent,
        initargs=(os.getpid(),),
    )
    yield from parallel(delayed(call)() for call in calls)


def _end_with_parent(parent: int) -> None:
    """Have this worker process watch its parent, who cannot stop it once killed."""

    def watch() -> None:
        # An orphan is given a new parent.
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


def _on_cluster(calls: Sequence[Callable[[], Any]], scheduler: str) -> Iterator[Any]:
    """Dask's own client, since joblib would quietly run here if the cluster had one thread."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("Running on a cluster needs macbook's `dask` extra installed.") from None
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler} ({error}).") from None
    with client:
        for future in as_completed([client.submit(call, pure=False) for call in calls]):
            yield future.result()
