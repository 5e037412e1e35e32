"""``macbook compare``: learning curves with a simulated crowd, or a real one replayed."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from macbook.cli.options import (
    FILE,
    MethodChoice,
    UserPath,
    check_jobs,
    parallel_options,
    reading_options,
    typed,
)
from macbook.errors import InputError, option

# The library's own lists and defaults take seconds to import, and --help must not.
DATASETS = ("collages", "scene", "image", "emotions", "medical")
REPLAYS = ("brighter", "news", "music", "labelme")
METHODS = (
    "MAC",
    "MCR+RD",
    "MV+ACT",
    "MV+RD",
    "SCR+ACT",
    "SCR+RD",
    "SMV+ACT",
    "SMV+RD",
    "CMAC",
    "one-answer",
    "three-votes",
    "margin",
    "default",
)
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
_DATASET_OPTIONS = {"label_columns", "decimal", "encoding", "sheet", "text_column", "encoder"}


def _setting(
    flag: str, name: str, default: Any, help: str, kind: Any = None
) -> Callable[[Any], Any]:
    """An option for one field of the settings, whose default is the paper's."""
    return click.option(flag, name, type=kind, default=default, show_default=True, help=help)


@click.command()
@click.option(
    "--dataset",
    help=f"{', '.join(DATASETS)} or a file of your own, for a simulated crowd; or a real crowd to "
    f"replay: {', '.join(REPLAYS)}.",
)
@click.option(
    "--label-columns",
    help="Your data set's labels: names with commas, a pattern like 'tag_*', or -6 for the last 6.",
)
@click.option(
    "--answers", multiple=True, type=FILE, help="Your own crowd to replay. Once for each file."
)
@click.option("--features", type=FILE, help="With --answers: a table with a row for each task.")
@click.option(
    "--gold", type=FILE, help="With --answers: true labels, for the initial and test sets."
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    help=f"One of {', '.join(METHODS)}, or your own as package.module:name; give it once for each. "
    "Without it, the paper's eight run. 'default' is the cycle of suggest and aggregate.",
)
@_setting("--queries", "queries", 8000, "Answers to buy in each run.")
@_setting("--every", "every", 200, "Answers between two scores.")
@click.option(
    "--prices",
    metavar="FILE|NUMBERS",
    help="What an answer costs from each worker: 1,1,5 in their order, or a table of worker, cost.",
)
@_setting("--budget", "budget", None, "What each run may spend, in place of --queries.", float)
@_setting("--repeats", "repeats", 5, "Random splits.")
@_setting("--alpha", "alpha", 0.001, "The paper's lambda, the precision of the prior.")
@_setting("--k", "n_neighbors", 10, "Neighbours in the label code.")
@_setting("--xi", "xi", 0.5, "The paper's xi, the least divisor in Eq. 15.")
@_setting("--initial-share", "initial_share", 0.025, "Share of the data with known labels.")
@_setting("--test-share", "test_share", 0.5, "Share of the data for testing.")
@_setting(
    "--batch-size",
    "batch_size",
    None,
    "Queries between two updates of the model. By default 1, or 100 for default and plain plans.",
    int,
)
@click.option(
    "--crowd",
    type=MethodChoice((*CROWD_KINDS, "recorded")),
    help="The kind of simulated crowd, by default paper; your own, as package.module:name; or "
    "recorded, for a real one.",
)
@_setting("--workers", "n_workers", None, "The crowd's size. By default, its kind's own.", int)
@_setting("--noise", "noise", None, "The crowd's error rate. By default, its kind's own.", float)
@_setting("--seed", "seed", 0, "Fixes splits, crowds and selections.")
@reading_options
@parallel_options
@click.option(
    "--out",
    required=True,
    type=UserPath(file_okay=False),
    help="The folder for curves.csv, curves.png and finished runs.",
)
def compare(
    methods: tuple[str, ...], jobs: int, scheduler: str | None, out: Path, **options: Any
) -> None:
    """Compare active learning methods, with a simulated crowd or by replaying a real one.

    The defaults are the protocol of the MAC paper. In a replay, a worker can be asked only what
    they really answered. If the command is stopped, run it again: it reuses the finished runs in
    OUT/runs that have the same data, method and settings.
    """
    from matplotlib.figure import Figure

    from macbook import experiments
    from macbook.cli import outputs
    from macbook.cli.comparison_tables import comparison_tables
    from macbook.datasets import CrowdData
    from macbook.experiments import PAPER_METHODS, Settings
    from macbook.io.drafts import remove_dead_drafts
    from macbook.io.output_folder import OutputFolder
    from macbook.plots import plot_curves, plot_references, styled

    check_jobs(jobs, scheduler)
    chosen = {field.name: options.pop(field.name) for field in fields(Settings)}
    _check_budget(chosen["budget"])
    prices, chosen["prices"] = chosen["prices"], _prices(chosen["prices"])
    settings = Settings(**{name: value for name, value in chosen.items() if value is not None})
    inputs = [*options["answers"], *(options[name] for name in ("dataset", "features", "gold"))]
    folder = OutputFolder(out, "compare", [*inputs, prices])
    folder.check(["curves.csv", "curves.png"])
    data = _read(**typed(options))
    if isinstance(data, CrowdData):
        folder.check(["references.csv"])
    if isinstance(data, CrowdData) and chosen["crowd"] not in (None, "recorded"):
        raise InputError(f"{data.name} is a real crowd: leave --crowd out, or say recorded.")
    methods = methods or PAPER_METHODS
    where: dict[str, Any] = {"jobs": jobs, "cache": out / "runs", "scheduler": scheduler}
    curves = experiments.compare(data, methods, settings, progress=True, **where)
    writers = {"curves.csv": outputs.table_writer(curves)}
    for block in comparison_tables(curves):
        click.echo(block)
    if settings.budget is None and (bought := curves["queries"].max()) < settings.queries:
        click.echo(f"The pool ran dry after {bought} answers.")
    with styled():
        figure = Figure(figsize=(11, 4))
        of_labels, of_classifier = figure.subplots(1, 2)
        plot_curves(curves, metric="labels_micro_f1", ax=of_labels).legend().remove()
        axes = plot_curves(curves, ax=of_classifier)
        if isinstance(data, CrowdData):
            references = experiments.compare_references(data, methods[0], settings, **where)
            writers["references.csv"] = outputs.table_writer(references)
            plot_references(references, ax=axes)
            guessed, informed = references.groupby("reference", sort=False)["micro_f1"].mean()
            click.echo(
                f"A constant guess scores {guessed:.3f}, and {references['method'].iloc[0]} with "
                f"all the answers {informed:.3f}; see {out / 'references.csv'}."
            )
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        folder.write(writers | {"curves.png": outputs.figure_writer(figure)})
    remove_dead_drafts(out / "runs")
    click.echo(f"Wrote {out / 'curves.csv'} and {out / 'curves.png'}.")


def _check_budget(budget: float | None) -> None:
    source = click.get_current_context().get_parameter_source
    for name in ("queries", "every") if budget is not None else ():
        if source(name) is not ParameterSource.DEFAULT:
            raise InputError(f"A run with --budget is scored after each tenth; leave --{name} out.")


def _prices(text: str | None) -> Any:
    """Prices in the order of the workers, or by name from a workers file."""
    from macbook.io.lists import read_roster
    from macbook.io.reading import Reading

    if text is None:
        return None
    with suppress(ValueError):
        return tuple(float(price) for price in text.split(","))
    return read_roster(Path(text).expanduser(), Reading())["cost"].to_dict()


def _read(dataset: str | None = None, **options: Any) -> Any:
    """The data set or the recorded crowd that the options name, with a line on how it was read."""
    from macbook.datasets import load_crowd, load_dataset
    from macbook.datasets.crowds import CROWDS
    from macbook.experiments.replay import with_features
    from macbook.io.tables.cells import show_all
    from macbook.wording import counted

    if (dataset is None) != ("answers" in options):
        raise InputError("Give either --dataset, or --answers with --features and --gold.")
    if dataset is None:
        return _own_crowd(**options)
    is_crowd = dataset.casefold() in CROWDS
    usable = {"encoder"} if is_crowd else _DATASET_OPTIONS
    for name in sorted(options.keys() - usable):
        raise InputError(f"--dataset {dataset} has no use for {option(name)}; leave it out.")
    if is_crowd:
        crowd = with_features(load_crowd(dataset.casefold()), **options)
        click.echo(f"Read {dataset}: {crowd.answers!r}, with gold for {len(crowd.gold):,} tasks.")
        return crowd
    data = load_dataset(dataset, **options)
    instances, features = data.features.shape
    click.echo(
        f"Read {dataset}: {counted(instances, 'instance')}, {counted(features, 'feature')}, and "
        f"the labels {show_all(data.label_names)}."
    )
    return data


def _own_crowd(
    answers: tuple[Path, ...], features: Any = None, gold: Any = None, **options: Any
) -> Any:
    from macbook.campaign.records import read_crowd

    if "label_columns" in options:
        raise InputError("--label-columns is for --dataset; with --answers, see --label-column.")
    crowd, report = read_crowd(list(answers), features, gold, **options)
    for line in (*report.readings, *report.lines(with_warnings=False)):
        click.echo(line)
    return crowd
