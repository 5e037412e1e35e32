"""Files that are read rightly, and on which the defaults once gave wrong results."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

CASES = Path(__file__).parents[1] / "cases" / "results"


@pytest.fixture
def aggregate(macbook):
    """Runs `aggregate` on a copy of a case, and returns what it printed and its summary."""

    def run(case, options):
        shutil.copytree(CASES / case, ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
        printed = macbook(f"aggregate {options} --out out")
        return printed, json.loads(Path("out/summary.json").read_text())

    return run


def accuracy(truth="truth.csv"):
    labels, true = (
        pd.read_csv(path, index_col="task")["label"] for path in ("out/labels.csv", truth)
    )
    return (labels[true.index] == true).mean()


def test_another_jobs_audit_stops_the_command(macbook):
    case = CASES / "audit_of_other_data"
    line = f"aggregate '{case}/answers.csv' --audit '{case}/checks.csv' --out out"
    assert "no better than chance" in macbook(line, fails=True) and not Path("out").exists()


def test_no_figure_is_quoted_from_an_audit_with_rows_deleted(aggregate, macbook):
    printed, facts = aggregate("deleted_rows_no_harm", "answers.csv --audit checks.csv")
    assert "figure to quote" not in printed and "accuracy" not in facts
    assert "rows were deleted" in macbook.warnings[0]
    assert facts["error_low"] < 1 - accuracy() < facts["error_high"]
    assert "This has not been measured" in Path("out/report.html").read_text(encoding="utf-8")


def test_repeated_rows_of_an_audit_count_once(aggregate):
    whole, repeated = (
        aggregate("deleted_rows_no_harm", f"answers.csv --audit {name}.csv")[1]
        for name in ("whole", "duplicated")
    )
    assert whole["accuracy_low"] == repeated["accuracy_low"] < accuracy() < whole["accuracy_high"]


def test_ten_checks_leave_the_other_labels_about_as_good(aggregate):
    aggregate("few_checks_wreck_labels", "answers.csv")
    before = accuracy()
    aggregate("few_checks_wreck_labels", "answers.csv --audit checks.csv")
    assert accuracy() > before - 0.01


def test_an_audit_does_not_speak_for_tasks_added_since(aggregate, macbook):
    assert "accuracy" in aggregate("new_tasks_after_audit", "before.csv --audit checks.csv")[1]
    assert "accuracy" not in aggregate("new_tasks_after_audit", "after.csv --audit checks.csv")[1]

    macbook("audit before.csv --out recorded.csv")
    checks, truth = pd.read_csv("recorded.csv"), pd.read_csv("truth.csv", index_col="task")
    checks.assign(answer=checks["task"].map(truth["label"])).to_csv("recorded.csv", index=False)
    facts = aggregate("new_tasks_after_audit", "after.csv --audit recorded.csv")[1]
    assert facts["accuracy_low"] < accuracy() < facts["accuracy_high"]
    assert "about 200 of the 1,200 questions" in macbook.warnings[0]


@pytest.mark.parametrize("options", ["", "--method cmac", "--workers workers.csv"])
def test_a_machine_does_not_outvote_people(aggregate, macbook, options):
    files = f"answers.csv --features features.csv {options}"
    printed, facts = aggregate("machine_outvotes_people", files)
    assert accuracy("truth200.csv") >= 0.96 and "'llm' answered most questions" in printed
    assert facts["estimated_error"] == pytest.approx(0.2, abs=0.06)
    assert "reached already" not in macbook(f"suggest {files} --target 0.95")


def test_sources_that_say_yes_or_abstain_count_and_are_not_flagged(aggregate):
    aggregate("yes_or_abstain", "answers.csv --method mv")
    of_vote = accuracy("gold.csv")
    flagged = aggregate("yes_or_abstain", "answers.csv")[1]["flagged_workers"]
    assert accuracy("gold.csv") > of_vote - 0.02
    assert not {"w5", "w6", "w7"} & {row["worker"] for row in flagged}


def test_a_target_within_the_range_is_not_called_reached(aggregate, macbook):
    facts = aggregate("few_checks_wreck_labels", "answers.csv")[1]
    within, below = 1 - facts["estimated_error"] - 0.01, 1 - facts["error_high"] - 0.01
    assert "cannot be said" in macbook(f"suggest answers.csv --target {within}")
    assert "reached already" in macbook(f"suggest answers.csv --target {below}")


@pytest.mark.parametrize("method", ["auto", "ds"])
def test_no_doubt_is_rounded_away_in_the_file(macbook, method):
    rows = [(task, worker, "xy"[task % 2]) for task in range(12) for worker in range(40)]
    pd.DataFrame(rows, columns=["task", "worker", "label"]).to_csv("in.csv", index=False)
    macbook(f"aggregate in.csv --method {method} --out out")
    assert pd.read_csv("out/labels.csv")["confidence"].between(0.9, 1, inclusive="left").all()
    assert json.loads(Path("out/summary.json").read_text())["error_high"] > 0.01


def test_the_range_allows_for_a_method_that_is_too_sure(aggregate):
    facts = aggregate("few_checks_wreck_labels", "answers.csv --method ebcc")[1]
    assert facts["error_low"] <= facts["estimated_error"] and 1 - accuracy() < facts["error_high"]
