"""``macbook suggest``: the answers so far in, the next questions out."""

from pathlib import Path
from typing import Any

import click

from macbook.cli.options import (
    FILE,
    METHODS,
    campaign_options,
    echo_summary,
    file_or_names,
    input_files,
    open_campaign,
)


@click.command()
@click.argument("files", nargs=-1, type=FILE)
@click.option("-n", "n", type=int, required=True, metavar="N", help="How many questions to write.")
@click.option(
    "--out",
    required=True,
    type=FILE,
    metavar="FILE",
    help="The batch: .csv, .tsv, .xlsx, or .json for a Label Studio import.",
)
@click.option(
    "--workers",
    metavar="FILE|NAMES",
    multiple=True,
    callback=file_or_names,
    help="Who is available: ann,bob or a table of worker, capacity, cost. By default, all so far.",
)
@click.option(
    "--open-worker", is_flag=True, help="Name no worker, for platforms that assign the work."
)
@click.option(
    "--show",
    metavar="NAME",
    multiple=True,
    help="A column of the --tasks file, such as a text or a link, to put beside each question.",
)
@click.option(
    "--method",
    type=click.Choice([method for method in METHODS if method != "mv"], case_sensitive=False),
    help="The model, as for aggregate; by default auto. With --features, cmac asks what teaches "
    "its classifier most.",
)
@campaign_options
def suggest(
    files: tuple[Path, ...],
    n: int,
    out: Path,
    open_worker: bool,
    **options: Any,
) -> None:
    """Write the N questions whose answers should improve the labels most.

    FILES hold the answers so far. Fill in the batch's answer column, or export it from your
    platform, and pass it back with the others; what is still blank counts as pending. To start
    with no FILES, give --classes or --labels, --workers, and --tasks or --features.
    """
    from macbook.campaign.summary import counted
    from macbook.cli import outputs, ownership

    ownership.check_batch(out, input_files(files, options), options["show"])
    campaign = open_campaign(files, **options)
    batch = campaign.suggest(n, open_worker=open_worker)
    written = outputs.write_batch(batch, options["show"], campaign.answers, out)
    echo_summary(campaign)
    if len(batch) < n:
        click.echo(
            f"{'Only ' + counted(len(batch), 'question') if len(batch) else 'No question'} can be "
            "asked: the workers have had the rest, or lack the capacity; --workers can add some."
        )
    whom = "" if open_worker else f" for {counted(batch['worker'].nunique(), 'worker')}"
    click.echo(
        f"Wrote {counted(len(batch), 'question')} on {counted(batch['task'].nunique(), 'task')}"
        f"{whom} to {out}."
    )
    for interface in written[1:]:
        click.echo(f"Paste {interface} into the project's labelling interface.")
