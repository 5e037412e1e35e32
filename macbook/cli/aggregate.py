"""``macbook aggregate``: answer files in, merged labels and a view of the workers out."""

from pathlib import Path
from typing import Any

import click

from macbook.cli.options import (
    FILE,
    MethodChoice,
    campaign_options,
    echo_summary,
    input_files,
    open_campaign,
)
from macbook.errors import InputError

_ADVICE = {
    "labels.csv": "to keep labels that you settled, copy the header and those rows of labels.csv "
    "to another file and pass it with --gold"
}


def _count_or_auto(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None or text.lower() == "auto":
        return text and "auto"
    if not text.isdecimal() or int(text) < 1:
        raise InputError(f"--communities takes a whole number from 1, or auto, not {text!r}.")
    return int(text)


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option(
    "--out",
    required=True,
    type=FILE,
    metavar="DIR",
    help="The folder for labels.csv, workers.csv, report.html, summary.json and the figures.",
)
@click.option(
    "--method",
    type=MethodChoice(),
    help="The default aggregator (auto), a majority or smoothed vote, Dawid-Skene, BCC, Community "
    "BCC, MACE, GLAD, EBCC, mixed membership, the ordinal model for ratings, with "
    "--features CMAC, or your own aggregator as package.module:Class.",
)
@click.option(
    "--communities",
    metavar="N|auto",
    callback=_count_or_auto,
    help="How many communities cbcc has; by default the evidence chooses. Alone, it implies cbcc.",
)
@click.option("--score-against", type=FILE, help="True labels that only score the result.")
@click.option(
    "--candidate",
    "candidates",
    metavar="WORKER",
    multiple=True,
    help="Test whether this worker, such as a language model, could replace one of the annotators. "
    "Give it once for each.",
)
@campaign_options
def aggregate(
    files: tuple[Path, ...],
    out: Path,
    method: str | None,
    candidates: tuple[str, ...],
    **options: Any,
) -> None:
    """Merge the answers in FILES into one label for each question, and rate the workers.

    FILES may be CSV, TSV, xlsx, JSON lines, Parquet or a labelling tool's export. With --features,
    tasks that nobody has answered get predicted labels too.
    """
    from macbook.campaign.advice import replacement_line, worker_lines
    from macbook.cli import outputs
    from macbook.io.output_folder import OutputFolder

    method = method or ("auto" if options["communities"] is None else "cbcc")
    if method != "cbcc" and options["communities"] is not None:
        raise InputError(f"--communities is for cbcc, as {method} has no communities.")
    folder = OutputFolder(out, "aggregate", input_files(files, options), _ADVICE)
    folder.check(outputs.RESULTS)
    campaign = open_campaign(files, method=method, **options)
    if method == "cbcc":
        figures = outputs.community_figures(campaign.answers)
        folder.check(name for _, *names in figures for name in names)
    echo_summary(campaign)
    if len(campaign.answers) == 0 and not (options["gold"] or options["train_on_gold"]):
        raise InputError("There are no answers to merge yet; `macbook suggest` writes questions.")
    for name in candidates:
        click.echo(replacement_line(name, campaign.could_replace(name, other_models=candidates)))
    written = outputs.write_results(campaign, folder)
    for line in worker_lines(campaign.workers_table()):
        click.echo(line)
    more = f" and {len(written) - 9} more figures" if len(written) > 10 else ""
    names = ", ".join(written[:9] if more else written)
    click.echo(f"Wrote {names}{more} in {out}.")
