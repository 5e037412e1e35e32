"""The tables in data/results are what today's code gives."""

from pathlib import Path

import pandas as pd
import pytest

from macbook.book.exercises import experiments
from macbook.book.notebooks import read_notebook
from macbook.studies import Study, all_studies, load_table
from macbook.studies.tables import RESULTS

ROOT = Path(__file__).parents[2]
STUDIES = all_studies()
SCRIPTS = {"race_rivals": "benchmarks/race.py", "news_model_labels": "benchmarks/model_labels.py"}


@pytest.mark.integration
@pytest.mark.parametrize("name", sorted(STUDIES))
def test_a_short_rerun_agrees_with_the_stored_table(name):
    stale = STUDIES[name].stale_rows(load_table(name))
    assert stale.empty, f"Run `python -m macbook.studies {name}`:\n{stale.to_string()}"


@pytest.mark.parametrize("name", sorted({path.stem for path in RESULTS.glob("*.[cj]s*")}))
def test_every_stored_table_records_a_command_that_makes_it(name):
    record = load_table(name).attrs
    if name.startswith("speed_"):
        script = f"benchmarks/{name.removeprefix('speed_')}.py"
        assert (ROOT / script).exists()
        assert record["command"] == f"python {script}"
    elif name in SCRIPTS:
        assert (ROOT / SCRIPTS[name]).exists()
        assert record["command"] == f"python {SCRIPTS[name]}"
    elif name.startswith("exercise_"):
        _, chapter, exercise = name.split("_")
        (path,) = ROOT.glob(f"chapters/{chapter:0>2}_*.ipynb")
        assert record["command"] == experiments(read_notebook(path))[f"{chapter}.{exercise}"]
    else:
        assert record["command"] == f"python -m macbook.studies {name}"
        assert record["seed"] == STUDIES[name].seed
    assert "macbook" in record["versions"]


@pytest.mark.parametrize(
    ("stored", "is_stale"),
    [
        ({"method": ["a", "b"], "score": [0.505, 0.9]}, False),
        ({"method": ["a", "b"], "score": [0.52, 0.9]}, True),
        ({"method": ["a"], "score": [float("nan")]}, True),
        ({"method": ["b"], "score": [0.5]}, True),
    ],
)
def test_a_changed_or_missing_row_is_noticed(stored, is_stale):
    fresh = pd.DataFrame({"method": ["a"], "score": [0.5]})
    study = Study("toy", lambda jobs: fresh, lambda: fresh, ("method",), {"score": 0.01})
    assert study.stale_rows(pd.DataFrame(stored)).empty != is_stale
