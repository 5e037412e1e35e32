"""``macbook rerun``: a chapter with other parameters, or a sweep over them."""

import re
from importlib.util import find_spec
from pathlib import Path

import click

from macbook.cli.options import UserPath
from macbook.errors import InputError

Pairs = tuple[tuple[str, str], ...]


@click.command()
@click.argument("chapter", type=UserPath(exists=True, dir_okay=False))
@click.option(
    "-p", "--parameter", nargs=2, multiple=True, metavar="NAME VALUE", help="Set a parameter."
)
@click.option(
    "--sweep",
    nargs=2,
    multiple=True,
    metavar="NAME VALUES",
    help="Run once for each of VALUES, as in 1,3,5 or, for lists, '[1,3],[5,9]'. "
    "Several sweeps give every combination.",
)
@click.option(
    "--out",
    type=UserPath(file_okay=False),
    default="runs",
    show_default=True,
    help="Folder for the executed notebooks and results.csv.",
)
def rerun(chapter: Path, parameter: Pairs, sweep: Pairs, out: Path) -> None:
    """Rerun a CHAPTER of the book with other parameters, and tabulate its results."""
    if not (find_spec("papermill") and find_spec("ipykernel")):
        raise InputError("Rerunning a chapter needs `pip install papermill ipykernel ipywidgets`.")
    from macbook.book.rerun import rerun_chapter

    sweeps = {name: _split(values) for name, values in _by_name(sweep).items()}
    table = rerun_chapter(
        chapter, out, parameters=_by_name(parameter), sweeps=sweeps, progress=True
    )
    click.echo(table.to_string(index=False, float_format="{:.4g}".format))
    click.echo(f"The notebooks and results.csv are in {out}.")


def _by_name(pairs: Pairs) -> dict[str, str]:
    names = [name for name, _ in pairs]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The parameter {repeated[0]} is given twice; use --sweep NAME 1,2,3.")
    return dict(pairs)


def _split(values: str) -> list[str]:
    """Split at the commas that lie outside square brackets."""
    return [value.strip() for value in re.findall(r"(?:\[[^\]]*\]|[^,])+", values) if value.strip()]
