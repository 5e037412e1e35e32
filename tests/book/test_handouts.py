"""Handouts hold no solution, and run to the end before any exercise is done."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_output

from macbook.book import Chapter
from macbook.book.handouts import make_handout, write_handout
from macbook.book.notebooks import (
    KERNEL_CONFIG,
    outputs,
    read_notebook,
    tagged,
    tags,
    write_notebook,
)
from macbook.errors import InputError

FIRST_CHAPTER = min((Path(__file__).parents[2] / "chapters").glob("*.ipynb"))


def run(handout, folder):
    # A kernel may send one printed line in two pieces.
    resources = {"metadata": {"path": folder}}
    client = NotebookClient(
        handout, config=KERNEL_CONFIG, coalesce_streams=True, resources=resources
    )
    client.execute()


def test_solutions_are_removed_and_checks_kept(chapter, notebook):
    handout = make_handout(chapter)
    text = "\n".join(cell.source for cell in handout.cells)
    assert not outputs(handout)
    assert not [cell for cell in tagged(notebook, "solution") if cell.source in text]
    assert all(cell.source in text for cell in tagged(notebook, "check"))
    assert "solved_" not in text and "](reference/" not in text


@pytest.mark.integration
def test_no_check_passes_the_blank_and_all_else_runs(chapter, tiny, tmp_path, monkeypatch, capsys):
    # The reruns put the same cells through a kernel and draw their figures, so neither is repeated.
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Chapter, "figure", lambda _, figure, **words: plt.close(figure))
    handout, namespace, verdicts = make_handout(chapter), {"__name__": "__main__"}, []
    with plt.rc_context():
        for cell in (cell for cell in handout.cells if cell.cell_type == "code"):
            exec(cell.source, namespace)
            printed = capsys.readouterr().out
            if "parameters" in tags(cell):
                namespace |= tiny
            if "check" in tags(cell):
                verdicts.append(printed)
    assert verdicts
    assert all(verdict.startswith("Not done yet") for verdict in verdicts), verdicts


@pytest.mark.slow
def test_a_handout_that_is_filled_in_passes_every_check(chapter, notebook, tmp_path):
    handout = make_handout(chapter)
    solutions = [cell for cell in tagged(notebook, "solution") if "def solved_" in cell.source]
    for blank, solution in zip(tagged(handout, "blank"), solutions, strict=True):
        blank.source = solution.source.replace("solved_", "")
    run(handout, tmp_path)
    assert {check.outputs[-1].text for check in tagged(handout, "check")} == {"Correct.\n"}
    for cell in tagged(handout, "given"):
        text = "".join(output.get("text", "") for output in cell.outputs)
        assert all(float(share) > 80 for share in re.findall(r"([\d.]+)%", text))
        assert "Finish the lab" not in text


def test_a_handout_that_has_been_worked_in_is_not_replaced(tmp_path):
    write_handout(FIRST_CHAPTER, tmp_path)
    path = write_handout(FIRST_CHAPTER, tmp_path)
    worked = read_notebook(path)
    tagged(worked, "check")[0].outputs = [new_output("stream", text="Correct.")]
    write_notebook(worked, path)
    with pytest.raises(InputError, match="someone's work"):
        write_handout(FIRST_CHAPTER, tmp_path)
    assert outputs(read_notebook(path))
