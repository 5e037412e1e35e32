"""A claim that fails stops no reader, fails the tests, and is counted over other seeds."""

import subprocess
import sys

import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_notebook, new_output

from macbook.book.__main__ import main
from macbook.book.notebooks import failed_claims, read_notebook, store, write_notebook
from macbook.book.rerun import rerun_chapter
from macbook.book.seeds import tabulate_claims

START = """from macbook.book import Chapter, Integer
chapter = Chapter(1, globals(), seed=Integer(0))"""


def claiming(*conditions):
    """A cell with a claim for each condition, as if stored from a run in which all held."""
    lines = [f"chapter.claim({one}, {one!r}, f'The seed is {{seed}}.')" for one in conditions]
    metadata = {"macbook": {"role": "claim"}}
    stored = [
        new_output("display_data", {"text/markdown": one}, metadata=metadata) for one in conditions
    ]
    return new_code_cell("\n".join(lines), outputs=stored, execution_count=3)


@pytest.fixture
def write_chapter(tmp_path):
    def write(*cells):
        parameters = new_code_cell("seed = 0", metadata={"tags": ["parameters"]})
        kernel = {"kernelspec": {"name": "python3", "display_name": "", "language": "python"}}
        notebook = new_notebook(cells=[parameters, new_code_cell(START), *cells], metadata=kernel)
        write_notebook(notebook, tmp_path / "toy.ipynb")
        return tmp_path / "toy.ipynb"

    return write


def test_a_reader_is_told_what_the_run_found_and_the_chapter_goes_on(write_chapter, tmp_path):
    path = write_chapter(claiming("seed > 0"), new_code_cell("chapter.record(finished=1)"))
    run = rerun_chapter(path, tmp_path / "runs").iloc[0]
    assert run["finished"] == 1
    assert failed_claims(read_notebook(tmp_path / "runs" / run["notebook"])) == ["The seed is 0."]


def test_a_claim_that_stops_holding_fails_nbval(write_chapter, tmp_path):
    path = write_chapter(claiming("seed == 0"), claiming("seed < 5"))
    store(path)
    notebook = read_notebook(path)
    assert not failed_claims(notebook)
    notebook.cells[-1].source = notebook.cells[-1].source.replace("(seed < 5", "(seed > 5")
    write_notebook(notebook, path)
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", path.name]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 3 passed" in report
    assert "The seed is 0." in report


def test_each_claim_is_counted_over_ten_other_seeds(write_chapter):
    from_a_table, unreached = claiming("True"), claiming("True")
    from_a_table.source = "chapter.claim(True, 'As stored.')"
    unreached.source = f"if seed > 3: {unreached.source}"
    slow = new_code_cell("raise TimeoutError", metadata={"tags": ["illustration"]})
    path = write_chapter(claiming("seed > 0", "seed != 4"), slow, from_a_table, unreached)
    table = tabulate_claims(path)
    assert table["held"].tolist() == [10, 9, 10, 7]
    assert table["is_live"].tolist() == [True, True, False, True]
    assert table["found"][1] == ["seed 4: The seed is 4."]


@pytest.mark.parametrize(
    ("condition", "count", "status"), [("seed > 1", "9/10", 0), ("seed > 2", "8/10", 1)]
)
def test_a_claim_must_hold_for_nine_seeds(write_chapter, condition, count, status):
    path = write_chapter(claiming(condition))
    result = CliRunner().invoke(main, ["claims", "--jobs", "1", str(path)])
    assert count in result.output
    assert result.exit_code == status


def test_an_assertion_must_hold_for_every_seed(write_chapter):
    with pytest.raises(AssertionError, match="Not seven"):
        tabulate_claims(write_chapter(new_code_cell("assert seed != 7, 'Not seven.'")))
