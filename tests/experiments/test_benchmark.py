import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

from macbook import InputError
from macbook.aggregation import DawidSkene, MajorityVote
from macbook.cli import main
from macbook.crowds import simulate_awkward
from macbook.experiments import benchmark, summarize_benchmark

CROWDS = [simulate_awkward(kind, 100) for kind in ("ordinary", "leniency", "prolific")]
OWN = '''
class First:
    """Believes each task's first answer, and is no Aggregator."""

    def fit_predict(self, table):
        assert list(table) == ["task", "worker", "label"]
        return table.groupby("task")["label"].first().iloc[::-1]
'''


def test_scores_are_those_of_the_model_itself():
    scores = benchmark(["ds", MajorityVote], CROWDS[0]).set_index("method")
    posterior, truth = DawidSkene().fit(CROWDS[0].answers).posterior_, CROWDS[0].gold.to_numpy()
    assert scores.loc["ds", "accuracy"] == np.mean(posterior.argmax(axis=1) == truth)
    assert scores.loc["ds", "nlpd"] == pytest.approx(-np.log(posterior[range(100), truth]).mean())
    assert scores.loc["ds", "estimated_error"] == pytest.approx(1 - posterior.max(axis=1).mean())
    assert scores.loc["smoothed", "accuracy"] == scores.loc["MajorityVote", "accuracy"]


def test_a_family_counts_once_in_the_interval():
    scores = benchmark("ds", [*CROWDS, replace(CROWDS[1], name="twin", family="leniency")])
    row = summarize_benchmark(scores).set_index("method").loc["ds"]
    table = scores.pivot(index="dataset", columns="method", values="accuracy").drop("twin")
    test = stats.ttest_rel(table["ds"], table["smoothed"])
    assert row[["gain_low", "gain_high"]].tolist() == pytest.approx(test.confidence_interval())
    assert row["worst_set"] == (table["ds"] - table["smoothed"]).idxmin()


@pytest.mark.integration
def test_parallel_and_resumed_runs_agree(tmp_path):
    first = benchmark("mace", CROWDS, jobs=2, cache=tmp_path)
    pd.testing.assert_frame_equal(benchmark("mace", CROWDS, cache=tmp_path), first)
    assert np.array_equal(benchmark("mace", CROWDS)["nlpd"], first["nlpd"])
    benchmark({"mace": DawidSkene()}, CROWDS, cache=tmp_path)
    assert len(list(tmp_path.iterdir())) == 9


class Sloppy:
    def fit_predict_proba(self, table):
        return pd.crosstab(table["task"], table["label"])


@pytest.mark.parametrize(
    ("method", "dataset", "cause"),
    [
        ("dawid", "teams", "no aggregator 'dawid'"),
        ("nowhere:Model", "teams", "cannot be imported"),
        ("own.py:Model", "teams", "no .py"),
        ("pathlib:Path", "teams", "no fit_predict"),
        (Sloppy, "teams", "Sloppy on teams_0 did not give probabilities"),
        ("mv", "dogs", "no crowd named 'dogs'"),
        ("mv", ["teams", "teams"], "a different name"),
    ],
)
def test_a_mistake_is_named(method, dataset, cause):
    with pytest.raises(InputError, match=cause):
        benchmark(method, dataset)


def test_the_command_scores_a_class_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    Path("own_model.py").write_text(OWN)
    line = "benchmark --method own_model:First --dataset two_annotators --jobs 2 --out out"
    for _ in range(2):
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
    scores = pd.read_csv("out/scores.csv")
    assert scores.columns[:4].tolist() == ["dataset", "method", "accuracy", "nlpd"]
    assert scores.groupby("method")["accuracy"].mean().tolist() == pytest.approx(
        [0.9] * 2, abs=0.02
    )
    assert Path("out/scores.png").stat().st_size > 0
    Path("out/scores.csv").write_text("name,score\nann,3\n")
    assert "would be lost" in CliRunner().invoke(main, line.split()).output
