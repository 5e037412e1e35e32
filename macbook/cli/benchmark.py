"""``macbook benchmark``: aggregators against the gold labels of the public crowds."""

from pathlib import Path

import click

from macbook.cli.options import METHODS, UserPath, check_jobs, parallel_options


@click.command()
@click.option(
    "--method",
    "methods",
    multiple=True,
    required=True,
    help=f"{', '.join(METHODS)}, or package.module:Class; give it once for each.",
)
@click.option(
    "--dataset",
    "datasets",
    multiple=True,
    help="A public crowd, a kind of simulated one, or all the crowds, quizzes, multilabel or "
    "awkward ones; give it once for each. By default, crowds and quizzes.",
)
@parallel_options
@click.option(
    "--out",
    required=True,
    type=UserPath(file_okay=False),
    help="The folder for scores.csv, summary.csv, scores.png and finished runs.",
)
def benchmark(
    methods: tuple[str, ...], datasets: tuple[str, ...], jobs: int, scheduler: str | None, out: Path
) -> None:
    """Score aggregators on public crowds, beside the smoothed vote.

    If the command is stopped, run it again: it reuses the finished runs in OUT/runs.
    """
    from macbook import experiments
    from macbook.cli import outputs
    from macbook.io.drafts import remove_dead_drafts
    from macbook.io.output_folder import OutputFolder
    from macbook.plots import plot_benchmark

    check_jobs(jobs, scheduler)
    folder = OutputFolder(out, "benchmark")
    folder.check(["scores.csv", "summary.csv", "scores.png"])
    scores = experiments.benchmark(
        methods,
        datasets or ("crowds", "quizzes"),
        jobs=jobs,
        cache=out / "runs",
        scheduler=scheduler,
        progress=True,
    )
    summary = experiments.summarize_benchmark(scores)
    folder.write(
        {
            "scores.csv": outputs.table_writer(scores),
            "summary.csv": outputs.table_writer(summary),
            "scores.png": outputs.figure_writer(plot_benchmark(scores)),
        }
    )
    remove_dead_drafts(out / "runs")
    shown = summary[["method", "accuracy", "nlpd", "gap", "seconds", "worst", "worst_set"]].copy()
    for gain in ("gain", "nlpd_gain"):
        columns = summary[[gain, f"{gain}_low", f"{gain}_high"]].to_numpy()
        shown[gain] = ["{:+.3f} ({:+.3f} to {:+.3f})".format(*row) for row in columns]
    for group, rows in shown.groupby(summary["group"], sort=False):
        click.echo(f"\n{group}:\n{rows.to_string(index=False, float_format='{:.3f}'.format)}")
    click.echo("\nGains are over the smoothed vote, with 95% intervals over families of crowds.")
    click.echo(f"Wrote scores.csv, summary.csv and scores.png in {out}.")
