"""``python -m macbook.datasets`` downloads every public data set into the cache."""

import click

from macbook.datasets.cache import SOURCES, cache_folder, fetch
from macbook.errors import InputError


@click.command()
def main() -> None:
    """Download the public files that are not cached yet, and check them all."""
    failures = 0
    for file in SOURCES:
        try:
            fetch(file)
        except InputError as error:
            failures += 1
            click.echo(error, err=True)
    if failures:
        raise click.ClickException(f"{failures} of {len(SOURCES)} files are missing or corrupt.")
    click.echo(f"All {len(SOURCES)} files are in {cache_folder()}.")


if __name__ == "__main__":
    main()
