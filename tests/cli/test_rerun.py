from pathlib import Path

import nbformat
import pandas as pd
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_notebook

from macbook.cli import main

LESSON = """
from macbook.book import Chapter, Integer, ListOf, Text
chapter = Chapter(
    1, globals(), scale=Integer(1, low=0), sizes=ListOf([1], Integer(1)), name=Text("a")
)
chapter.record(total=sum(sizes) / scale, letters=len(name))
"""


@pytest.fixture
def rerun(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = [
        new_code_cell("scale = 1\nsizes = [1]\nname = 'a'", metadata={"tags": ["parameters"]}),
        new_code_cell(LESSON),
        new_code_cell("assert False", metadata={"tags": ["check", "raises-exception"]}),
    ]
    notebook = new_notebook(cells=cells, metadata={"language_info": {"name": "python"}})
    nbformat.write(notebook, "lesson.ipynb")
    nbformat.write(new_notebook(), "plain.ipynb")
    Path("notes.txt").write_text("not a notebook")
    return lambda command: CliRunner().invoke(main, ["rerun", *command.split()])


def test_a_sweep_gathers_one_row_a_run(rerun):
    result = rerun("lesson.ipynb -p scale 2 -p name 007 --sweep sizes [1,2],[5] --out {runs}")
    assert result.exit_code == 0, result.output
    table = pd.read_csv("{runs}/results.csv")
    assert table["sizes"].tolist() == ["[1,2]", "[5]"]
    assert table["total"].tolist() == [1.5, 2.5]
    assert table["letters"].tolist() == [3, 3]
    assert all(Path("{runs}", name).exists() for name in table["notebook"])
    assert "2.5" in result.stdout


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("lesson.ipynb -p scael 2", "no parameter 'scael'; it has scale, sizes, name"),
        ("lesson.ipynb --sweep size 1,2", "no parameter 'size'"),
        ("lesson.ipynb -p scale 1 -p scale 2", "given twice"),
        ("lesson.ipynb -p scale 1 --sweep scale 2,3", "both set and swept"),
        ("lesson.ipynb --sweep scale ,", "has no values"),
        ("lesson.ipynb --out notes.txt/runs", "not a folder"),
        ("plain.ipynb", "no cell tagged 'parameters'"),
        ("notes.txt", "cannot be read as a Jupyter notebook"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(rerun, command, cause):
    result = rerun(command)
    assert result.exit_code != 0 and cause in result.stderr
    assert not Path("runs").exists()


def test_a_bad_value_is_named_and_the_finished_runs_are_kept(rerun):
    result = rerun("lesson.ipynb --sweep scale 1,-1")
    assert result.exit_code != 0
    assert "The parameter scale must be a whole number that is at least 0" in result.stderr
    assert pd.read_csv("runs/results.csv")["scale"].tolist() == [1]


def test_a_crash_points_at_its_notebook(rerun):
    result = rerun("lesson.ipynb -p scale 0")
    assert result.exit_code != 0
    assert "lesson-1.ipynb" in result.stderr and "ZeroDivisionError" in result.stderr
