"""``macbook compare``: learning curves with a simulated crowd."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from macbook.cli.options import UserPath, by_file, check_jobs, parallel_options

# The library's own lists and defaults take seconds to import, and --help must not.
DATASETS = ("collages", "scene", "image", "emotions", "medical")
METHODS = ("MAC", "MCR+RD", "MV+ACT", "MV+RD", "SCR+ACT", "SCR+RD", "SMV+ACT", "SMV+RD", "CMAC")
CROWD_KINDS = (
    "paper",
    "regions",
    "missers",
    "overtickers",
    "spammers",
    "adversaries",
    "occasional",
    "communities",
)


def _setting(
    flag: str, name: str, default: Any, help: str, kind: Any = None
) -> Callable[[Any], Any]:
    """An option for one field of the settings, whose default is the paper's."""
    return click.option(flag, name, type=kind, default=default, show_default=True, help=help)


@click.command()
@click.option("--dataset", required=True, help=f"{', '.join(DATASETS)}, or a file of your own.")
@click.option(
    "--label-columns",
    help="Your file's labels: names with commas, a pattern like 'tag_*', or -6 for the last 6.",
)
@click.option("--decimal", type=click.Choice([".", ","]), help="Your file's decimal mark.")
@click.option(
    "--encoding", metavar="NAME", multiple=True, callback=by_file, help="If your file is not UTF-8."
)
@click.option(
    "--sheet", metavar="NAME", multiple=True, callback=by_file, help="Your workbook's sheet."
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    help=f"One of {', '.join(METHODS)}; give it once for each. By default, the paper's eight.",
)
@_setting("--queries", "queries", 8000, "Answers to buy in each run.")
@_setting("--every", "every", 200, "Answers between two scores.")
@_setting("--repeats", "repeats", 5, "Random splits.")
@_setting("--alpha", "alpha", 0.001, "The paper's lambda, the precision of the prior.")
@_setting("--k", "n_neighbors", 10, "Neighbours in the label code.")
@_setting("--xi", "xi", 0.5, "The paper's xi, the least divisor in Eq. 15.")
@_setting("--initial-share", "initial_share", 0.025, "Share of the data with known labels.")
@_setting("--test-share", "test_share", 0.5, "Share of the data for testing.")
@_setting("--batch-size", "batch_size", 1, "Queries between two updates of the model.")
@_setting(
    "--crowd", "crowd", "paper", "The kind of simulated crowd.", click.Choice(CROWD_KINDS, False)
)
@_setting("--workers", "n_workers", None, "The crowd's size. By default, its kind's own.", int)
@_setting("--noise", "noise", None, "The crowd's error rate. By default, its kind's own.", float)
@_setting("--seed", "seed", 0, "Fixes splits, crowds and selections.")
@parallel_options
@click.option(
    "--out",
    required=True,
    type=UserPath(file_okay=False),
    help="The folder for curves.csv, curves.png and finished runs.",
)
def compare(
    dataset: str,
    methods: tuple[str, ...],
    jobs: int,
    scheduler: str | None,
    out: Path,
    **settings: Any,
) -> None:
    """Compare active learning methods with a simulated crowd.

    The defaults are the protocol of the MAC paper. If the command is stopped, run it again: it
    reuses the finished runs in OUT/runs that have the same data, method and settings.
    """
    from matplotlib.figure import Figure

    from macbook import experiments
    from macbook.campaign.summary import counted
    from macbook.cli import outputs, ownership
    from macbook.datasets import load_dataset
    from macbook.experiments import PAPER_METHODS, Settings, summarize_curves
    from macbook.io import write_table
    from macbook.io.tables.cells import show_all
    from macbook.plots import plot_curves, styled

    check_jobs(jobs, scheduler)
    ownership.check_curves(out, [dataset])
    reading = {
        name: settings.pop(name) for name in ("label_columns", "decimal", "encoding", "sheet")
    }
    data = load_dataset(dataset, **reading)
    instances, features = data.features.shape
    click.echo(
        f"Read {dataset}: {counted(instances, 'instance')}, {counted(features, 'feature')}, and "
        f"the labels {show_all(data.label_names)}."
    )
    curves = experiments.compare(
        data,
        methods or PAPER_METHODS,
        Settings(**settings),
        jobs=jobs,
        cache=out / "runs",
        scheduler=scheduler,
        progress=True,
    )
    write_table(curves, out / "curves.csv")
    with styled():
        figure = Figure(figsize=(7.5, 4))
        axes = plot_curves(curves, ax=figure.subplots())
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        outputs.write_figure(figure, out / "curves.png")
    summary = summarize_curves(curves).drop(columns=["dataset", "repeat"])
    click.echo(
        summary.groupby("method", sort=False).mean().round(3).reset_index().to_string(index=False)
    )
    if (bought := curves["queries"].max()) < settings["queries"]:
        click.echo(f"The pool ran dry after {bought} answers.")
    click.echo(f"Wrote {out / 'curves.csv'} and {out / 'curves.png'}.")
