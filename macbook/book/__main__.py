"""``python -m macbook.book`` maintains the chapters."""

from pathlib import Path

import click

from macbook.book import notebooks
from macbook.book.handouts import write_handout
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
