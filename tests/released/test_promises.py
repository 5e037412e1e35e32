"""Programs and files from a release keep working. Each folder beside this file is one release."""

import importlib
import inspect
import json
import re
import shutil
from functools import reduce
from pathlib import Path

import click
import pandas as pd
import pytest
from click.testing import CliRunner

from macbook.book.notebooks import parameter_names, read_notebook
from macbook.campaign import Campaign
from macbook.cli import main
from macbook.io import read_answer_files

HERE, ROOT = Path(__file__).parent, Path(__file__).parents[2]
VERSION_1 = HERE / "version_1"
PROMISES = sorted(
    {line for path in HERE.glob("*/interface.json") for line in json.loads(path.read_text())}
)
WITHDRAWN = {
    *("MAC", "decision_rule", "worker_summary", "curiosity", "repeat_discount", "check_output"),
    *("read_workers", "read_tasks", "read_task_details", "read_gold", "read_features"),
    *("read_checks", "wary_", "strengths_", "start", "hear", "revise", "Agreement", "tidy_ids"),
}


def chapter_takes(promise):
    chapter, _, name = promise.split()
    return name in parameter_names(read_notebook(ROOT / chapter))


def command_takes(promise):
    _, command, flag, *choice = promise.split()
    options = main.get_command(click.Context(main), command).params
    return any(
        flag in option.opts and all(option.type.convert(one, option, None) for one in choice)
        for option in options
    )


def library_has(promise):
    path, position, name = re.fullmatch(r"([\w.]+)(?:\((?:#(\d+) )?(\w+)=?\))?", promise).groups()
    parts = path.split(".")
    depth = 2 if importlib.util.find_spec(".".join(parts[:2])) else 1
    module = importlib.import_module(".".join(parts[:depth]))
    if parts[depth] not in module.__all__:
        return False
    owner = reduce(getattr, parts[depth:-1], module)
    if not hasattr(owner, parts[-1]):
        return is_set_on_instances(owner, parts[-1])
    if name is None:
        return True
    signature = inspect.signature(getattr(owner, parts[-1]))
    given = [one for one in signature.parameters.values() if one.name != "self"]
    if position is None:
        return any(one.name == name and one.kind != one.POSITIONAL_ONLY for one in given)
    by_position = [one.name for one in given if one.kind <= one.POSITIONAL_OR_KEYWORD]
    return by_position[int(position) : int(position) + 1] == [name]


def is_set_on_instances(kind, name):
    """Whether a class, or one that it extends, declares or assigns an attribute."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("macbook")]
    assignment = rf"self\.{name}\b[^=\n]* = |^    {name}: "
    return any(re.search(assignment, inspect.getsource(base), re.MULTILINE) for base in own)


def holds(promise):
    if promise.startswith("chapters/"):
        return chapter_takes(promise)
    return command_takes(promise) if promise.startswith("macbook ") else library_has(promise)


def is_withdrawn(promise):
    """Whether the promise rests on a name whose removal has its step in the changelog."""
    names = set(re.findall(r"\w+", promise.replace("-", "_").replace(" __", " ")))
    is_named = bool(WITHDRAWN & names) or {"TeachingSelector", "optimism"} <= names
    return is_named and promise.startswith("macbook")


def test_every_removal_has_an_upgrade_step():
    steps = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8").partition("### To upgrade")[2]
    assert [name for name in WITHDRAWN if not re.search(rf"`[\w.(]*\b{name}\b", steps)] == []


def test_every_released_name_argument_option_and_parameter_remains():
    assert len(PROMISES) > 1500
    assert [p for p in PROMISES if not is_withdrawn(p) and not holds(p)] == []


@pytest.mark.parametrize(
    "promise",
    [
        "chapters/01_noisy_answers.ipynb -p colour",
        "macbook aggregate --colour",
        "macbook.io.Table",
        "macbook.aggregation.BCC.colour_",
        "macbook.campaign.Campaign.suggest(colour=)",
        "macbook.campaign.Campaign.suggest(#1 open_worker)",
    ],
)
def test_a_broken_promise_would_be_noticed(promise):
    assert not holds(promise)


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize("name", ["one_class.csv", "one_class.xlsx", "labels.tsv"])
def test_a_half_answered_batch_gives_the_same_labels(tmp_path, name):
    files = read_answer_files(VERSION_1 / name)
    assert (len(files.answers), len(files.pending)) == (6, 2)
    stored = (VERSION_1 / name).with_suffix(".labels.csv")
    run("aggregate", VERSION_1 / name, "--method", "mv", "--out", tmp_path)
    then, now = (pd.read_csv(path, dtype=str) for path in (stored, tmp_path / "labels.csv"))
    pd.testing.assert_frame_equal(now[then.columns], then)


def test_a_folder_of_released_results_is_refused_and_loses_nothing(tmp_path):
    stored = VERSION_1 / "one_class.labels.csv"
    shutil.copy(stored, tmp_path / "labels.csv")
    line = ["aggregate", str(VERSION_1 / "one_class.csv"), "--out", str(tmp_path)]
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    assert result.exit_code == 1 and "move or delete it, or change --out" in result.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [stored.read_bytes()]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("open_worker.csv", ["--labels", "sea,sun", "--open-worker"]),
        ("label_studio.json", ["--classes", "cat,dog"]),
    ],
)
def test_pending_questions_are_not_asked_again(tmp_path, name, options):
    pending = read_answer_files(VERSION_1 / name).pending
    assert len(pending) == 4
    run("suggest", VERSION_1 / name, *options, "-n", 50, "--out", tmp_path / "next.csv")
    batch = read_answer_files(tmp_path / "next.csv").pending
    question = pending.columns.drop("answers_so_far", errors="ignore").tolist()
    assert len(batch) > 0
    assert batch[question].merge(pending[question]).empty


def test_a_released_import_is_known_as_the_commands_own(tmp_path):
    for path in VERSION_1.glob("label_studio.*"):
        shutil.copy(path, tmp_path)
    start = ["--classes", "a,b", "--workers", "cy", "--tasks", "t9"]
    run("suggest", *start, "-n", 1, "--out", tmp_path / "label_studio.json")
    assert read_answer_files(tmp_path / "label_studio.json").pending["task"].tolist() == ["t9"]


def test_results_keep_their_columns(tmp_path):
    run("aggregate", VERSION_1 / "one_class.csv", "--out", tmp_path)
    small = ["--method", "MV+RD", "--queries", 2, "--every", 2, "--repeats", 1, "--jobs", 1]
    run("compare", "--dataset", "collages", *small, "--out", tmp_path)
    headers = {path.stem: path.read_text("utf-8-sig") for path in tmp_path.glob("*.csv")}
    assert headers["labels"].startswith("task,label,confidence,p_")
    assert headers["workers"].startswith("worker,answers,accuracy")
    assert headers["curves"].startswith("dataset,method,repeat,queries,micro_f1,macro_f1,answer_")


@pytest.mark.parametrize(
    ("answers", "audits", "n_checked"),
    [
        ("answers.csv", ["checks.csv", "checks2.xlsx"], 28),
        ("labels_answers.csv", ["labels_checks.tsv"], 12),
    ],
)
def test_a_released_audit_still_gives_an_interval(answers, audits, n_checked):
    folder = HERE / "version_2"
    facts = Campaign(folder / answers, audit=[folder / name for name in audits]).facts()
    assert facts["checks"] == n_checked
    assert facts["accuracy_low"] < facts["accuracy"] <= facts["accuracy_high"]


def test_results_keep_the_released_columns_and_keys(tmp_path):
    folder = HERE / "version_2"
    audits = [
        word for name in ("checks.csv", "checks2.xlsx") for word in ("--audit", folder / name)
    ]
    run("aggregate", folder / "answers.csv", *audits, "--out", tmp_path)
    for old in (folder / "results").iterdir():
        read = pd.read_csv if old.suffix == ".csv" else lambda path: json.loads(path.read_text())
        assert set(read(old)) <= set(read(tmp_path / old.name))
