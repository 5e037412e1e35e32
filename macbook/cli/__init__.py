"""The ``macbook`` command: arguments in, library calls, files out."""

import importlib
from typing import Any

import click

from macbook.errors import InputError

_COMMANDS = ("aggregate", "suggest", "compare", "rerun")
"""Each is a function of that name in a module of that name."""


class _Commands(click.Group):
    """Imports a command only when it is used, and reports bad input without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return getattr(importlib.import_module(f"macbook.cli.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly when the reader of our output has gone
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}.") from None


@click.group(cls=_Commands)
@click.version_option(package_name="macbook")
def main() -> None:
    """Learn from crowds: merge noisy answers, and choose what to ask next."""


__all__ = ["main"]
