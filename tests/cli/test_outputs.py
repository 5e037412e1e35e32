"""A command replaces its own untouched output, and nothing else."""

import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import click
import openpyxl
import pandas as pd
import pytest

from macbook import io
from macbook.aggregation import BY_NAME
from macbook.cli import compare, main, options
from macbook.crowds import CROWD_KINDS
from macbook.datasets import DATASETS
from macbook.experiments import METHODS as LEARNERS
from macbook.experiments import Settings

START = "suggest --classes cat,dog --workers ann,bob --tasks a,b,c -n 4"
ANSWERS = "task,worker,label\na,ann,cat\na,bob,cat\nb,ann,dog\nb,bob,dog\n"


@pytest.mark.parametrize("name", ["b.csv", "b.tsv", "b.xlsx", "b.json"])
def test_a_blank_batch_or_an_empty_file_is_replaced_and_keeps_its_mode(macbook, name):
    Path(name).touch(0o640)
    macbook(f"{START} --out {name}")
    macbook(f"{START.partition(' -n ')[0]} -n 2 --out {name}")
    assert len(io.read_answer_files(name).pending) == 2
    assert os.name != "posix" or Path(name).stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("cell", ["C2", "E1"], ids=["an answer", "a column of notes"])
def test_a_batch_that_someone_has_worked_on_is_kept(macbook, cell):
    macbook(f"{START} --out b.xlsx")
    book = openpyxl.load_workbook("b.xlsx")
    book.active[cell] = "cat"
    book.save("b.xlsx")
    assert "would be lost" in macbook(f"{START} --out b.xlsx", fails=True)


@pytest.mark.parametrize("name", ["b.json", "b.interface.xml"])
def test_other_json_or_xml_is_kept(macbook, name):
    Path(name).write_text('{"mine": 1}')
    assert "would be lost" in macbook(f"{START} --out b.json", fails=True)
    assert [path.name for path in Path().iterdir()] == [name]


def test_labels_that_were_corrected_by_hand_are_kept(macbook):
    Path("in.csv").write_text(ANSWERS)
    macbook("aggregate in.csv --out out")
    macbook("aggregate in.csv --out out")
    pd.read_csv("out/labels.csv").assign(label="cat").to_csv("out/labels.csv", index=False)
    assert "would be lost" in macbook("aggregate in.csv --out out", fails=True)


@pytest.mark.parametrize("name", ["curves.csv", "curves.png"])
def test_compare_keeps_files_of_the_same_name(macbook, name):
    Path(name).write_text("x,y\n1,2\n")
    assert "would be lost" in macbook("compare --dataset collages --out .", fails=True)


def test_paths_may_start_at_home(macbook, monkeypatch, tmp_path):
    (home := tmp_path / "home").mkdir()
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    (home / "in.csv").write_text(ANSWERS)
    macbook("aggregate ~/in.csv --out=~/out")
    assert (home / "out/labels.csv").exists()
    assert not Path("~").exists()


def test_the_printed_accuracy_is_that_of_the_written_labels(macbook):
    Path("in.csv").write_text("task,worker,label,gold\na,ann,cat,dog\na,bob,dog,dog\n")
    assert "accuracy 0.000" in macbook("aggregate in.csv --method mv --out out")
    assert pd.read_csv("out/labels.csv")["label"].tolist() == ["cat"]


@pytest.mark.parametrize("command", ["", *main.list_commands(click.Context(main))])
def test_help_fits_a_windows_console_and_loads_no_heavy_library(command):
    line = [sys.executable, "-X", "importtime", "-m", "macbook", *command.split(), "--help"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(line, env=environment, capture_output=True, check=True)
    assert done.stdout.startswith(b"Usage:")
    assert done.stdout.isascii()
    assert b"numpy" not in done.stderr


def test_what_help_lists_is_what_the_library_has():
    assert (DATASETS, tuple(LEARNERS)) == (compare.DATASETS, compare.METHODS)
    assert (tuple(CROWD_KINDS), io.LAYOUTS) == (compare.CROWD_KINDS, options.LAYOUTS)
    assert (*BY_NAME, "cmac") == options.METHODS
    defaults = {option.name: option.default for option in compare.compare.params}
    settings = {name: value for name, value in asdict(Settings()).items() if name in defaults}
    assert len(settings) == 15
    # The kind of crowd has no default here, since it depends on the data.
    del settings["crowd"], settings["prices"]
    assert {name: defaults[name] for name in settings} == settings


@pytest.mark.parametrize(
    "line",
    [
        "aggregate in.csv --sheet one",
        "aggregate in.csv --decimal ,",
        "aggregate in.csv --id-column task",
        "aggregate in.csv --gold-column truth",
        "aggregate in.csv --ignore-column notes",
        "aggregate in.csv --layout wide",
        "aggregate in.csv --worker-from-file",
        "compare --dataset collages --encoding cp1252",
        "compare --dataset collages --decimal ,",
    ],
)
def test_an_option_that_nothing_uses_is_refused(macbook, line):
    Path("in.csv").write_text(ANSWERS)
    flag = next(word for word in reversed(line.split()) if word.startswith("--"))
    assert f"has a use for {flag}" in macbook(f"{line} --out out", fails=True)
