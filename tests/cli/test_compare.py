import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.image import imread

from macbook.cli import main
from macbook.experiments import Settings, compare

SMALL = ["--queries", "10", "--every", "5", "--repeats", "2", "--jobs", "1", "--method", "mac"]


def run(out, *arguments):
    return CliRunner().invoke(main, ["compare", "--out", str(out), *SMALL, *arguments])


def test_the_command_writes_what_python_gives(tmp_path):
    result = run(tmp_path, "--dataset", "collages", "--alpha", "1", "--crowd", "Missers")
    assert result.exit_code == 0, result.output
    settings = Settings(queries=10, every=5, repeats=2, alpha=1.0, crowd="missers")
    expected = compare("collages", "MAC", settings)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "curves.csv"), expected, atol=1e-5)
    assert imread(tmp_path / "curves.png").std() > 0


@pytest.mark.integration
def test_a_new_process_reuses_the_saved_runs(tmp_path):
    def saved_runs(hash_seed):
        command = [sys.executable, "-m", "macbook", "compare", "--out", tmp_path, *SMALL]
        # These two seeds put the members of a small set in different orders.
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        subprocess.run([*command, "--dataset", "collages"], check=True, env=environment)
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "runs").iterdir()}

    before = saved_runs("1")
    assert saved_runs("2") == before
    assert len(before) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--method", "MAX"], "no method 'MAX'"),
        (["--budget", "50"], "leave --queries out"),
        (["--prices", "1,2"], "each of the 3 workers"),
        (["--crowd", "nowhere:Crowd"], "cannot be imported"),
        (["--alpha", "nan"], "alpha"),
        (["--repeats", "0"], "repeats"),
        (["--test-share", "1"], "test share"),
        (["--workers", "0"], "workers"),
        (["--jobs", "0"], "jobs"),
        (["--dataset", "seen"], "seen"),
    ],
)
def test_bad_input_gets_one_sentence(tmp_path, arguments, cause):
    dataset = [] if "--dataset" in arguments else ["--dataset", "collages"]
    result = run(tmp_path, *dataset, *arguments)
    assert result.exit_code == 1 and isinstance(result.exception, SystemExit)
    assert cause in result.stderr.splitlines()[-1]
    assert not (tmp_path / "curves.csv").exists()


def test_a_file_with_a_missing_feature_is_named(tmp_path):
    np.savez(tmp_path / "own.npz", X=[[1.0, 2.5], [np.nan, 3.5], [2.0, 0.5]], Y=[[0], [1], [0]])
    result = run(tmp_path, "--dataset", str(tmp_path / "own.npz"))
    assert result.exit_code == 1 and "NaN" in result.stderr


def test_a_race_on_a_budget_prints_leads_and_what_it_takes_to_match(tmp_path):
    line = "compare --dataset collages --method one-answer --method MV+RD --prices 1,1,4 "
    line += "--budget 30 --repeats 2 --test-share 0.85 --jobs 1 --out"
    result = CliRunner().invoke(main, [*line.split(), str(tmp_path)])
    assert result.exit_code == 0, result.output
    curves = pd.read_csv(tmp_path / "curves.csv")
    assert curves.groupby("method")["cost"].max().tolist() == [30, 30]
    for words in ("hamming_loss", "Lead of one-answer", "Cost that each row needs"):
        assert words in result.output
