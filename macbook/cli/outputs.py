"""The files that the commands write."""

import json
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
from macbook.cli import ownership
from macbook.errors import InputError, warn
from macbook.progress import working


def write_results(campaign: Campaign, folder: Path, inputs: list[Path]) -> list[Path]:
    """Write the labels, the workers, the report and the figures, and return their paths."""
    workers, earlier = campaign.workers_table(), ownership.own_figures(folder)
    names = _figure_names(campaign)
    figures = [folder / f"{name}.png" for name in names]
    for path in figures:
        ownership.check(path, inputs, earlier.__contains__)
    tables = [folder / "labels.csv", folder / "workers.csv"]
    with working("Writing the tables"):
        io.write_table(_rounded(campaign.labels_table()), tables[0])
        io.write_table(_rounded(workers), tables[1])
    tables += _write_extras(campaign, folder, inputs)
    for stale in set(earlier) - set(figures):
        stale.unlink()
    with working("Drawing the figures"), warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes; the tables have it right.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        for figure, path in zip(_figures(campaign, workers), figures, strict=True):
            write_figure(figure, path, bbox_inches="tight")
    return tables + figures


def _write_extras(campaign: Campaign, folder: Path, inputs: list[Path]) -> list[Path]:
    """A user's own file of one of these names is left alone, and does not hold up the labels."""
    with working("Writing the report"):
        contents = {
            "report.html": campaign.report(),
            "summary.json": json.dumps(campaign.facts(), indent=2, allow_nan=False) + "\n",
            "soft_labels.csv": _rounded(campaign.soft_labels()),
            "groups.csv": campaign.group_labels() if len(campaign.groups()) else None,
        }
    written = []
    for name, content in contents.items():
        path = folder / name
        try:
            ownership.check(path, inputs, ownership.is_extra)
        except InputError:
            if content is not None:
                warn(
                    f"{path} is not this command's own, so it was not written: move it, and rerun."
                )
            continue
        if content is None:
            path.unlink(missing_ok=True)
            continue
        if isinstance(content, str):
            with io.write_atomically(path) as draft:
                draft.write_text(content, encoding="utf-8")
        else:
            io.write_table(content, path)
        written.append(path)
    return written


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Eight decimals keep a row's probabilities summing to one, and keep the file readable."""
    return table.round(8)


def _figure_names(campaign: Campaign) -> list[str]:
    if not isinstance(campaign.aggregator, CommunityBCC):
        return ["workers"]
    endings = [""]
    if (labels := campaign.answers.labels) is not None:
        # Labels are the user's text, which may be no file name at all, or differ only in case.
        safe = (re.sub(r"\W+", "-", str(label))[:40].strip("-") for label in labels)
        endings = [f"_{number}_{label}" for number, label in enumerate(safe, start=1)]
    return ["workers", *(kind + end for end in endings for kind in ("communities", "evidence"))]


def _figures(campaign: Campaign, workers: pd.DataFrame) -> Iterator[Any]:
    from macbook.plots import plot_communities, plot_evidence, plot_workers, styled

    model, labels = campaign.aggregator, campaign.answers.labels
    with styled():
        yield plot_workers(workers).figure
        if isinstance(model, CommunityBCC):
            for label in [None] if labels is None else labels:
                yield plot_communities(model, label)
                yield plot_evidence(model, label).figure


def write_figure(figure: Any, path: Path, **how: Any) -> None:
    """Save a figure with the mark by which a later run knows it."""
    with io.write_atomically(path) as draft:
        figure.savefig(draft, dpi=150, metadata={"Software": ownership.SOFTWARE}, **how)


def write_batch(
    batch: pd.DataFrame, shown: tuple[str, ...], answers: Answers, path: Path
) -> list[Path]:
    """Write the batch and, beside a Label Studio import, the interface that shows it."""
    if path.suffix.lower() != ".json":
        io.write_table(batch, path)
        return [path]
    classes = None if answers.yes_no else answers.classes
    interface = io.label_studio_config(classes, batch[list(dict.fromkeys(shown))])
    io.write_label_studio(batch, path, graded=answers.graded)
    with io.write_atomically(ownership.interface_of(path)) as draft:
        draft.write_text(interface, encoding="utf-8")
    return [path, ownership.interface_of(path)]
