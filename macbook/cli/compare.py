"""``macbook compare``: learning curves with a simulated crowd."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from matplotlib.figure import Figure

from macbook import experiments
from macbook.crowds import CROWD_KINDS
from macbook.datasets import DATASETS, load_dataset
from macbook.experiments import METHODS, PAPER_METHODS, Settings, summarize_curves
from macbook.io import check_output, write_atomically, write_table
from macbook.plots import plot_curves, styled


def _setting(flag: str, name: str, kind: Any, help: str) -> Callable[[Any], Any]:
    """An option for one field of the settings, whose default is the paper's."""
    default = getattr(Settings(), name)
    return click.option(flag, name, type=kind, default=default, show_default=True, help=help)


@click.command()
@click.option("--dataset", required=True, help=f"{', '.join(DATASETS)}, or a file of your own.")
@click.option(
    "--label-columns",
    help="Your file's labels: names with commas, a pattern like 'tag_*', or -6 for the last 6.",
)
@click.option("--decimal", type=click.Choice([".", ","]), help="Your file's decimal mark.")
@click.option("--encoding", metavar="NAME", help="Your file's text encoding, if not UTF-8.")
@click.option(
    "--method",
    "methods",
    multiple=True,
    help=f"One of {', '.join(METHODS)}; give it once for each. By default, the paper's eight.",
)
@_setting("--queries", "queries", int, "Answers to buy in each run.")
@_setting("--every", "every", int, "Answers between two scores.")
@_setting("--repeats", "repeats", int, "Random splits.")
@_setting("--alpha", "alpha", float, "The paper's λ, the precision of the prior.")
@_setting("--k", "n_neighbors", int, "Neighbours in the label code.")
@_setting("--xi", "xi", float, "The paper's ξ, the least divisor in Eq. 15.")
@_setting("--initial-share", "initial_share", float, "Share of the data with known labels.")
@_setting("--test-share", "test_share", float, "Share of the data for testing.")
@_setting("--batch-size", "batch_size", int, "Queries between two updates of the model.")
@_setting("--crowd", "crowd", click.Choice(CROWD_KINDS, False), "The kind of simulated crowd.")
@_setting("--workers", "n_workers", int, "The crowd's size. By default, its kind's own.")
@_setting("--noise", "noise", float, "The crowd's error rate. By default, its kind's own.")
@_setting("--seed", "seed", int, "Fixes splits, crowds and selections.")
@click.option("--jobs", default=-1, show_default=True, help="Runs at once; -1 for every core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for curves.csv, curves.png and finished runs.",
)
def compare(
    dataset: str,
    label_columns: str | None,
    decimal: str | None,
    encoding: str | None,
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
    for name in ("curves.csv", "curves.png"):
        check_output(out / name, inputs=[dataset])
    curves = experiments.compare(
        load_dataset(dataset, label_columns=label_columns, decimal=decimal, encoding=encoding),
        methods or PAPER_METHODS,
        Settings(**settings),
        jobs=jobs,
        cache=out / "runs",
        scheduler=scheduler,
        progress=True,
    )
    write_table(curves, out / "curves.csv")
    with styled(), write_atomically(out / "curves.png") as draft:
        figure = Figure(figsize=(7.5, 4))
        axes = plot_curves(curves, ax=figure.subplots())
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        figure.savefig(draft, dpi=150)
    summary = summarize_curves(curves).drop(columns=["dataset", "repeat"])
    click.echo(
        summary.groupby("method", sort=False).mean().round(3).reset_index().to_string(index=False)
    )
    if (bought := curves["queries"].max()) < settings["queries"]:
        click.echo(f"The pool ran dry after {bought} answers.")
    click.echo(f"Wrote {out / 'curves.csv'} and {out / 'curves.png'}.")
