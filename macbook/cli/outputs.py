"""The files that ``aggregate`` and ``suggest`` write, and the checks that come before the work."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from macbook import io
from macbook.aggregation import CommunityBCC
from macbook.answers import Answers
from macbook.campaign import Campaign
from macbook.campaign.progress import working
from macbook.errors import InputError

_BATCH_ENDINGS = (".csv", ".tsv", ".xlsx", ".json")


def check_results(folder: Path, inputs: list[Path]) -> None:
    """Refuse a folder in which the results cannot be written, or would replace a user's file."""
    for name in ("labels.csv", "workers.csv", "workers.png"):
        io.check_output(folder / name, inputs)
    # A list of available workers is likely to have this very name.
    if (roster := folder / "workers.csv").exists():
        with roster.open("rb") as file:
            header = file.readline().lower()
        if b"accuracy" not in header and re.search(b"worker|capacity|cost", header):
            raise InputError(f"{roster} is a list of your own and would be lost: change --out.")


def write_results(campaign: Campaign, folder: Path, inputs: list[Path]) -> list[Path]:
    """Write the labels, the workers and the figures, and return their paths."""
    written = [folder / "labels.csv", folder / "workers.csv"]
    workers = campaign.workers_table()
    with working("Writing the tables"):
        io.write_table(_rounded(campaign.labels_table()), written[0])
        io.write_table(_rounded(workers), written[1])
    with working("Drawing the figures"), warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes; the tables have it right.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        for name, figure in _figures(campaign, workers):
            written.append(folder / f"{name}.png")
            io.check_output(written[-1], inputs)
            with io.write_atomically(written[-1]) as draft:
                figure.savefig(draft, dpi=150, bbox_inches="tight")
    return written


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Eight decimals keep a row's probabilities summing to one, and keep the file readable."""
    return table.round(8)


def _figures(campaign: Campaign, workers: pd.DataFrame) -> Iterator[tuple[str, Any]]:
    from macbook.plots import plot_communities, plot_evidence, plot_workers, styled

    model, labels = campaign.aggregator, campaign.answers.labels
    with styled():
        yield "workers", plot_workers(workers).figure
        if not isinstance(model, CommunityBCC):
            return
        for number, label in enumerate([None] if labels is None else labels, start=1):
            # Labels are the user's text, which may be no file name at all, or differ only in case.
            safe = re.sub(r"\W+", "-", str(label))[:40].strip("-")
            ending = "" if labels is None else f"_{number}_{safe}"
            yield f"communities{ending}", plot_communities(model, label)
            yield f"evidence{ending}", plot_evidence(model, label).figure


def check_batch(path: Path, inputs: list[Path]) -> None:
    """Refuse a batch file of an unknown kind, or one that would replace an input or answers."""
    io.check_output(path, inputs)
    if path.suffix.lower() not in _BATCH_ENDINGS:
        raise InputError(f"--out must end in {', '.join(_BATCH_ENDINGS)}, unlike {path}.")
    if path.suffix.lower() == ".json":
        io.check_output(_interface_of(path), inputs)


def read_details(tasks: Any, columns: tuple[str, ...], encoding: str | None) -> pd.DataFrame:
    """The ``columns`` of the task list that workers are to see, by task."""
    if not columns:
        return pd.DataFrame()
    if not isinstance(tasks, Path):
        raise InputError("--show takes its columns from a file given with --tasks.")
    return io.read_task_details(tasks, columns, encoding=encoding)


def write_batch(
    batch: pd.DataFrame, details: pd.DataFrame, answers: Answers, path: Path
) -> list[Path]:
    """Write the batch and, beside a Label Studio import, the interface that shows it."""
    if len(details.columns):
        if lacking := batch["task"][~batch["task"].isin(details.index)].tolist():
            raise InputError(f"The --tasks file has nothing to show for task {lacking[0]!r}.")
        batch = batch.join(details, on="task")
    if path.suffix.lower() != ".json":
        io.write_table(batch, path)
        return [path]
    io.write_label_studio(batch, path)
    interface = io.label_studio_config(
        None if answers.multilabel else answers.classes, list(details)
    )
    with io.write_atomically(_interface_of(path)) as draft:
        draft.write_text(interface, encoding="utf-8")
    return [path, _interface_of(path)]


def _interface_of(batch: Path) -> Path:
    return batch.with_suffix(".interface.xml")
