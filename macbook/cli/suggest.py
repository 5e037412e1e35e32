"""``macbook suggest``: the answers so far in, the next questions out."""

from __future__ import annotations

import re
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


def _target(
    context: click.Context, option: click.Parameter, text: str | None
) -> tuple[str, float] | None:
    """The score that is aimed at, and its value."""
    if text is None:
        return None
    number, is_f1 = re.subn(r"(?i)^(micro[-_ ]?)?f1\s*[=: ]\s*", "", text.strip())
    with suppress(ValueError):
        share = float(number.rstrip("%").replace(",", ".")) / (100 if number.endswith("%") else 1)
        if 0 < share <= 1:
            return "micro_f1" if is_f1 else "accuracy", share
    raise InputError(
        f"--target takes an accuracy such as 0.95 or 95%, or a micro-F1 such as f1=0.8, "
        f"not {text!r}."
    )


@click.command()
@click.argument("files", nargs=-1, type=FILE)
@click.option("-n", "n", type=int, metavar="N", help="How many questions to write.")
@click.option(
    "--budget",
    type=float,
    metavar="X",
    help="Spend at most this much at the workers' prices. With it, -n may be left out.",
)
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
    metavar="SCORE",
    callback=_target,
    help="Forecast the answers and cost needed to reach an accuracy, such as 0.95, or in multi-"
    "label work a micro-F1, such as f1=0.8. With it, -n and --out may be left out.",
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
    budget: float | None,
    out: Path | None,
    open_worker: bool,
    whole_tasks: bool,
    target: tuple[str, float] | None,
    **options: Any,
) -> None:
    """Write the N questions whose answers should improve the labels most.

    FILES hold the answers so far. Fill in the batch's answer column, or export it from your
    platform, and pass it back with the others; what is still blank counts as pending. To start
    with no FILES, give --classes or --labels, --workers, and --tasks or --features.
    """
    from macbook.campaign.advice import forecast_line, last_round_line
    from macbook.cli import blank_files

    inputs = input_files(files, options)
    has_size = n is not None or budget is not None
    if target is None or has_size or out or open_worker or whole_tasks or options["show"]:
        if not has_size or out is None:
            missing = "'--out'" if has_size else "'-n' or '--budget'"
            raise click.UsageError(f"Missing option {missing}.")
        blank_files.check_batch(out, inputs, options["show"])
    campaign = open_campaign(files, **options)
    forecast = None
    if target is not None:
        score, value = target
        forecast = forecast_line(campaign.forecast(score), value)
    if out is None:
        echo_summary(campaign)
    else:
        how = {"budget": budget, "open_worker": open_worker, "whole_tasks": whole_tasks}
        _write_batch(campaign, n, out, inputs, options["show"], **how)
    if last_round := campaign.last_round():
        click.echo(last_round_line(last_round))
    if forecast:
        click.echo(forecast)


def _write_batch(
    campaign: Campaign,
    n: int | None,
    out: Path,
    inputs: list[Path],
    shown: tuple[str, ...],
    **how: Any,
) -> None:
    from macbook.cli import blank_files, outputs
    from macbook.wording import counted

    batch = campaign.suggest(n, **how)
    check = partial(blank_files.check_batch, out, inputs, shown)
    written = outputs.write_batch(batch, shown, campaign.answers, out, check)
    echo_summary(campaign)
    cost, step = campaign.cost(batch), campaign.answers.n_labels if how["whole_tasks"] else 1
    is_short = n is None or len(batch) <= n - step
    # A budget is used up once what is left would not buy another question like those chosen.
    if how["budget"] is not None and len(batch):
        is_short &= how["budget"] - cost >= step * cost / len(batch) > 0
    if is_short:
        too_dear = ", or cost more than is left" * (how["budget"] is not None)
        click.echo(
            f"{'Only ' + counted(len(batch), 'question') if len(batch) else 'No question'} can be "
            f"asked: the workers have had the rest, or lack the capacity{too_dear}; --workers can "
            "add some."
        )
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
