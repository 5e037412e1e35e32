"""Many runs at once, on this machine or a cluster, with each saved as it ends."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from macbook.errors import InputError
from macbook.experiments.saved_runs import load_run, save_run
from macbook.progress import is_watched

WAIT_SECONDS = 15

Run = Callable[[], pd.DataFrame]


def run_all(
    runs: Sequence[Run],
    paths: Sequence[Path] = (),
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """The tables of all ``runs``, end to end. Each is read from, or saved to, its own path."""
    if jobs == 0:
        raise InputError("jobs must be 1 or more, or -1 for every core.")
    tables = {i: table for i, table in enumerate(map(load_run, paths)) if table is not None}
    waiting = [partial(_numbered, i, run) for i, run in enumerate(runs) if i not in tables]
    finished = _on_cluster(waiting, scheduler) if scheduler else _on_this_machine(waiting, jobs)
    is_quiet = not (progress and is_watched())
    with tqdm(total=len(runs), initial=len(tables), unit="run", disable=is_quiet) as bar:
        # This process does the saving, so the workers of a cluster need no shared disk.
        for i, table in finished:
            tables[i] = table
            if paths:
                save_run(paths[i], table)
            bar.update()
    return pd.concat([tables[i] for i in range(len(runs))], ignore_index=True)


def _numbered(number: int, run: Run) -> tuple[int, pd.DataFrame]:
    return number, run()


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
        client = Client(scheduler, timeout=WAIT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler} ({error}).") from None
    with client:
        # A cluster that adapts to its load starts workers only once it has work.
        futures = [client.submit(call, pure=False) for call in calls]
        try:
            if futures:
                client.wait_for_workers(1, timeout=WAIT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at {scheduler} has no workers: start some, as with `dask "
                f"worker {scheduler}`, and run this again."
            ) from None
        for future in as_completed(futures):
            yield future.result()
