"""A chapter says the same when its inputs move by as much as another processor's rounding."""

import copy
import re
from pathlib import Path

import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from macbook.book.notebooks import KERNEL_CONFIG, failed_claims, read_notebook, tags

pytestmark = pytest.mark.integration

ROUNDING = 1e-12
DISTURBER = Path(__file__).with_name("rounding.py")
# What amplifies the last bit: choosing questions, and fits that have several optima.
AMPLIFIERS = re.compile(
    r"\b(ask_and_learn|compare|follow_run|labelling_curve|run_grid|suggest"
    r"|CommunityBCC|CommunityMAC|CrowdClassifier)\("
)
CHAOTIC = [
    path
    for path in sorted((Path(__file__).parents[2] / "chapters").glob("*.ipynb"))
    if any(c.cell_type == "code" and AMPLIFIERS.search(c.source) for c in read_notebook(path).cells)
]

A_RUN = """
from macbook.datasets import load_dataset
from macbook.experiments import Settings, follow_run, make_trial
settings = Settings(queries=20, every=20)
*_, (model, _) = follow_run("MAC", make_trial(load_dataset("collages"), settings), settings)
print(model.coef_[0].tolist())
"""
AN_AGGREGATOR = """
from macbook.aggregation import {name}
from macbook.crowds.planted import plant_communities
print({name}().fit(plant_communities(2, 10, 20).answers).posterior_.tolist())
"""


def run_disturbed(notebook, size, folder, seed=0):
    """An executed copy of ``notebook``, without its interactive figure."""
    run = copy.deepcopy(notebook)
    start = f"_hits = __import__('runpy').run_path({str(DISTURBER)!r})['disturb']({size}, {seed})"
    end = "assert _hits, 'The disturbance reached none of the runs.'"
    # A real task is not compared, but takes a table's number.
    cells = [c for c in run.cells if "real-task" in tags(c) or "nbval-ignore-output" not in tags(c)]
    run.cells = [new_code_cell(start), *cells, new_code_cell(end)]
    resources = {"metadata": {"path": folder}}
    NotebookClient(run, config=KERNEL_CONFIG, coalesce_streams=True, resources=resources).execute()
    run.cells = run.cells[1:-1]
    return run


def compared_cells(notebook):
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return [cell for cell in code if "nbval-ignore-output" not in tags(cell)]


def compared_outputs(notebook):
    """What nbval compares: every output but the pixels of a figure."""
    return [
        text
        for cell in compared_cells(notebook)
        for output in cell.outputs
        for kind, text in sorted(output.get("data", {"stream": output.get("text")}).items())
        if kind != "image/png"
    ]


@pytest.mark.parametrize("chapter", CHAOTIC, ids=lambda path: path.stem)
def test_claims_and_compared_outputs_survive_rounding(notebook, tmp_path):
    run = run_disturbed(notebook, ROUNDING, tmp_path)
    assert not failed_claims(run)
    assert compared_outputs(run) == compared_outputs(notebook)


def test_an_output_that_rests_on_the_last_bit_is_caught(tmp_path):
    sources = [A_RUN, *(AN_AGGREGATOR.format(name=n) for n in ("BCC", "AutoAggregator"))]
    fragile = new_notebook(cells=[new_code_cell(source) for source in sources])
    plain, again, disturbed = (
        compared_outputs(run_disturbed(fragile, size, tmp_path)) for size in (0, 0, ROUNDING)
    )
    assert plain == again
    assert [a != b for a, b in zip(plain, disturbed, strict=True)] == [True] * len(sources)
