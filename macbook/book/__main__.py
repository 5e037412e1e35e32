"""``python -m macbook.book`` maintains the chapters."""

from pathlib import Path
from textwrap import shorten

import click

from macbook.book import notebooks
from macbook.book.handouts import write_handout
from macbook.book.seeds import ALLOWED_FAILURES, SEEDS, tabulate_claims
from macbook.errors import InputError

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_CHAPTERS = click.argument("chapters", nargs=-1, required=True, type=_FILE)


@click.group()
def main() -> None:
    """Maintain the book's chapters."""


@main.command()
@_CHAPTERS
def store(chapters: tuple[Path, ...]) -> None:
    """Execute CHAPTERS and store their outputs."""
    for chapter in chapters:
        notebooks.store(chapter)
        click.echo(f"Stored {chapter} ({chapter.stat().st_size // 1000} kB)")
        for text in notebooks.failed_claims(notebooks.read_notebook(chapter)):
            click.echo(f"  A claim failed, so the tests will too. The page says: {text}", err=True)


@main.command()
@_CHAPTERS
@click.option("--jobs", default=-1, help="Parallel jobs; -1 uses every core.")
def claims(chapters: tuple[Path, ...], jobs: int) -> None:
    """Rerun CHAPTERS with ten other seeds, and fail if a claim holds for fewer than nine."""
    n_fragile = 0
    for chapter in chapters:
        table = tabulate_claims(chapter, jobs=jobs)
        live = table[table["is_live"]]
        click.echo(f"{chapter.name}: {len(live)} of {len(table)} claims depend on the seed")
        for row in live.itertuples():
            click.echo(f"  {row.held:2}/{len(SEEDS)}  cell {row.cell:2}  {shorten(row.claim, 78)}")
            for found in row.found:
                click.echo(f"{'':9}{found}")
        n_fragile += (table["held"] < len(SEEDS) - ALLOWED_FAILURES).sum()
    if n_fragile:
        raise click.ClickException(f"Claims that fail with too many seeds: {n_fragile}.")


@main.command()
@_CHAPTERS
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="handouts")
def handouts(chapters: tuple[Path, ...], out: Path) -> None:
    """Write CHAPTERS without their solutions."""
    for chapter in chapters:
        click.echo(f"Wrote {write_handout(chapter, out)}")


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        raise SystemExit(f"Error: {error}") from None
