"""The reference page on commands lists exactly the options, choices and defaults that exist."""

import re
import shlex
from pathlib import Path

import click
import pytest

from macbook.cli import main

PAGE = (Path(__file__).parents[2] / "chapters/reference/commands.md").read_text(encoding="utf-8")
CONTEXT = click.Context(main)


def rows_of(name):
    """The row that describes each flag, in the sections whose heading names the command."""
    sections = [
        part for part in PAGE.split("\n## ") if name in re.findall(r"\w+", part.splitlines()[0])
    ]
    rows = [row for part in sections for row in part.splitlines() if row.startswith("| `-")]
    return {flag: row for row in rows for flag in re.findall(r"`(-[\w-]+)", row.split("|")[1])}


@pytest.mark.parametrize("name", main.list_commands(CONTEXT))
def test_the_page_matches_the_command(name):
    options = [p for p in main.get_command(CONTEXT, name).params if isinstance(p, click.Option)]
    rows = rows_of(name)
    assert set(rows) == {flag for option in options for flag in option.opts}
    for option in options:
        row = rows[option.opts[0]]
        assert option.required == ("Required." in row), row
        if type(option.default) in (int, float):
            assert f"Default {option.default}." in row
        if isinstance(option.type, click.Choice) and row.split("|")[1].count("`") == 2:
            assert all(f"`{choice}`" in row for choice in option.type.choices), row


@pytest.mark.parametrize("example", re.findall(r"^macbook .*", PAGE, flags=re.MULTILINE))
def test_each_example_uses_real_options(example):
    _, name, *words = shlex.split(example)
    assert {word for word in words if word.startswith("-")} <= set(rows_of(name))
