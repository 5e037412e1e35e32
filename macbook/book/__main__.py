"""``python -m macbook.book`` maintains the chapters."""

from pathlib import Path

import click

from macbook.book import notebooks

_CHAPTERS = click.argument(
    "chapters",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
)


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


if __name__ == "__main__":
    main()
