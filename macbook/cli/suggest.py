"""``macbook suggest``: the answers so far in, the next questions out."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from macbook.cli.options import (
    FILE,
    METHODS,
    MethodChoice,
    campaign_options,
    echo_summary,
    input_files,
    open_campaign,
)
from macbook.errors import InputError

if TYPE_CHECKING:
    from macbook.campaign import Campaign

_NAMED_QUEUE = (
    "Label Studio's own queue ignores the field 'worker', and may hand people a question that they "
    "have answered. So have each person filter the project's table by 'worker' and choose 'Label "
    "Tasks As Displayed'. Either way, an answer is credited to the account that gave it; to name "
    "the accounts, give --workers a table with the columns worker and account."
)
_OPEN_QUEUE = (
    "Label Studio's queue hands each question to whoever comes next, even to someone who answered "
    "it in an earlier round. For second opinions, leave out --open-worker."
)


def _share(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    with suppress(ValueError):
        share = float(text.rstrip("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
        if 0 < share <= 1:
            return share
    raise InputError(f"--target takes an accuracy such as 0.95 or 95%, not {text!r}.")


@click.command()
@click.argument("files", nargs=-1, type=FILE)
@click.option("-n", "n", type=int, metavar="N", help="How many questions to write.")
@click.option(
    "--out",
    type=FILE,
    metavar="FILE",
    help="The batch: .csv, .tsv, .xlsx, or .json for a Label Studio import.",
)
@click.option(
    "--open-worker", is_flag=True, help="Name no worker, for platforms that assign the work."
)
@click.option(
    "--whole-tasks",
    is_flag=True,
    help="In multi-label work, ask one worker for all of a task's labels in one reading.",
)
@click.option(
    "--target",
    metavar="ACCURACY",
    callback=_share,
    help="Forecast the answers and cost needed to reach this accuracy, such as 0.95. With it, -n "
    "and --out may be left out.",
)
@click.option(
    "--method",
    type=MethodChoice([method for method in METHODS if method != "mv"]),
    help="The model, as for aggregate; by default auto. With --features, cmac asks what teaches "
    "its classifier most.",
)
@campaign_options
def suggest(
    files: tuple[Path, ...],
    n: int | None,
    out: Path | None,
    open_worker: bool,
    whole_tasks: bool,
    target: float | None,
    **options: Any,
) -> None:
    """Write the N questions whose answers should improve the labels most.

    FILES hold the answers so far. Fill in the batch's answer column, or export it from your
    platform, and pass it back with the others; what is still blank counts as pending. To start
    with no FILES, give --classes or --labels, --workers, and --tasks or --features.
    """
    from macbook.campaign.advice import forecast_line
    from macbook.cli import blank_files

    inputs = input_files(files, options)
    if target is None or n is not None or out or open_worker or whole_tasks or options["show"]:
        if n is None or out is None:
            raise click.UsageError(f"Missing option '{'-n' if n is None else '--out'}'.")
        blank_files.check_batch(out, inputs, options["show"])
    campaign = open_campaign(files, **options)
    forecast = None if target is None else forecast_line(campaign.forecast(), target)
    if n is None or out is None:
        echo_summary(campaign)
    else:
        how = {"open_worker": open_worker, "whole_tasks": whole_tasks}
        _write_batch(campaign, n, out, inputs, options["show"], **how)
    if forecast:
        click.echo(forecast)


def _write_batch(
    campaign: Campaign, n: int, out: Path, inputs: list[Path], shown: tuple[str, ...], **how: bool
) -> None:
    from macbook.cli import blank_files, outputs
    from macbook.wording import counted

    batch = campaign.suggest(n, **how)
    check = partial(blank_files.check_batch, out, inputs, shown)
    written = outputs.write_batch(batch, shown, campaign.answers, out, check)
    echo_summary(campaign)
    if len(batch) <= n - (campaign.answers.n_labels if how["whole_tasks"] else 1):
        click.echo(
            f"{'Only ' + counted(len(batch), 'question') if len(batch) else 'No question'} can be "
            "asked: the workers have had the rest, or lack the capacity; --workers can add some."
        )
    cost = campaign.cost(batch)
    unpriced = " (1 per answer; a --workers file can give each worker's cost)"
    click.echo(f"Cost of this batch: {cost:,.2f}{unpriced * (cost == len(batch))}.")
    whom = "" if how["open_worker"] else f" for {counted(batch['worker'].nunique(), 'worker')}"
    click.echo(
        f"Wrote {counted(len(batch), 'question')} on {counted(batch['task'].nunique(), 'task')}"
        f"{whom} to {out}."
    )
    for interface in written[1:]:
        click.echo(f"Paste {interface} into the project's labelling interface.")
        click.echo(_OPEN_QUEUE if how["open_worker"] else _NAMED_QUEUE)
