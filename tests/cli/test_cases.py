"""Small files in the shape of real exports, each of which is easy to misread or destroy."""

from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from macbook.datasets import load_dataset

TREES = ["oak", "elm", "oak", "elm"]
FOUR_TREES = "12 answers from 3 workers on 4 tasks, with 2 classes"
EIGHT_TASKS = "24 answers from 3 workers on 8 tasks, with 3 classes"
OWN_INSTALLS = "ann.json bob.json cy.json"
TOLOKA_COLUMNS = (
    "--task-column INPUT:image --worker-column ASSIGNMENT:worker_id --label-column OUTPUT:result "
    "--gold-column GOLDEN:result"
)


def labels(folder="out"):
    return pd.read_csv(f"{folder}/labels.csv", dtype=str, keep_default_na=False)


def ticked():
    yes = labels().query("answer == '1'")
    return yes.groupby("task")["label"].agg(set).to_dict()


@pytest.mark.parametrize(
    ("name", "arguments", "counts", "expected"),
    [
        ("appen_judgment_id", "f1.csv", FOUR_TREES, TREES),
        ("appen_judgment_id", "f1.csv --label-column which_tree", FOUR_TREES, TREES),
        ("doccano_jsonl", "ann.jsonl bob.jsonl cy.jsonl", FOUR_TREES, TREES),
        ("ls_own_installs_json", f"{OWN_INSTALLS} --worker-from-file", FOUR_TREES, TREES),
        (
            "ls_own_installs_json",
            f"{OWN_INSTALLS} --worker-from-file --task-column file_upload",
            FOUR_TREES,
            TREES,
        ),
        ("ls_taxonomy", "export.json", FOUR_TREES, [f"Tree/{tree}" for tree in TREES]),
        ("toloka", "a.tsv", "4 rejected answers", TREES),
        ("toloka", f"a.tsv {TOLOKA_COLUMNS}", FOUR_TREES, TREES),
        ("ls_csv_data_label", "export.csv --label-column mood", "4 tasks", ["down", "up"] * 2),
    ],
)
def test_an_export_gives_its_labels(macbook, case, name, arguments, counts, expected):
    case(name)
    assert counts in macbook(f"aggregate {arguments} --out out")
    assert labels()["label"].tolist() == expected


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        ("float_ids", "a.csv b.csv", "48 answers from 6 workers on 8 tasks"),
        ("float_ids", "a.csv --gold gold.csv", "2 of the 2 tasks in gold.csv match"),
        ("float_ids", "a.csv --workers crowd.csv", "2 of the 2 workers in crowd.csv"),
        ("gold_no_header", "answers.csv --gold gold.csv", "gold labels of 6 tasks"),
        ("google_forms", "form.csv --layout by-worker", "from 6 workers on 5 tasks"),
        ("google_forms", "form_email.csv --layout by-worker", "worker 'Email Address'"),
        ("index_as_feature", "answers.csv --features features.csv", "features 'x', 'y', 'z';"),
        ("ls_csv_two_annotators", "export.csv", "4 answers from 2 workers"),
        ("merged_cells", "answers.xlsx", EIGHT_TASKS),
        ("merged_cells", "header.xlsx", EIGHT_TASKS),
        ("mturk_mixed_fields", "b.csv", "left out 'Answer.a_score', 'Answer.b_score'"),
        ("one_bad_cell", "answers.csv --missing ?", "a column for each label"),
        ("r_na", "answers.csv --missing NA", "with 2 classes"),
        ("r_na", "withgold.csv --missing NA --train-on-gold", "gold labels of 1 task"),
        ("row_id", "answers.csv --task-column question_id", EIGHT_TASKS),
        ("ticks_blank", "answers.csv --layout sets", "8 answers"),
        ("encoding", "excel1252.csv utf8.csv --encoding excel1252.csv=cp1252", "with 3 classes"),
        ("encoding", "excel1252.csv batch.csv --encoding excel1252.csv=cp1252", "25 answers"),
    ],
)
def test_a_file_is_read_without_doubt(macbook, case, name, arguments, said):
    case(name)
    assert said in macbook(f"aggregate {arguments} --out out")
    assert macbook.warnings == []


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("encoding", "aggregate excel1252.csv utf8.csv --encoding cp1252", "FILE=cp1252"),
        ("r_na", "aggregate answers.csv", "--missing NA"),
        ("r_na", "aggregate withgold.csv", "--missing NA"),
        ("r_na", "aggregate withgold.csv --train-on-gold", "--missing NA"),
        ("ticks_blank", "aggregate answers.csv", "--layout sets"),
        ("intensities", "aggregate answers.csv --ignore-column label", "--repeated keep"),
        ("google_forms", "aggregate form.csv", "--layout by-worker"),
        (
            "google_forms",
            "aggregate form_email.csv --layout wide --worker-column 'Email Address' "
            "--ignore-column Timestamp",
            "--layout by-worker",
        ),
        ("intensities", "aggregate answers.csv", "ratings of each label"),
        ("ls_csv_data_label", "aggregate export.csv", "'label', 'mood': choose one"),
        ("ls_own_installs_json", f"aggregate {OWN_INSTALLS}", "--worker-from-file"),
        ("ls_own_installs_json", f"aggregate {OWN_INSTALLS} --task-column file_upload", "-file"),
        ("one_bad_cell", "aggregate answers.csv", "row 3, column 'sand': '?'"),
        ("row_id", "aggregate answers.csv", "--task-column question_id"),
        ("xml_control", "suggest answers.csv -n 2", "the class 'x\\x0by'"),
        (
            "ls_dollar_class",
            "suggest --classes '$5,$10-$20' --workers ann --tasks tasks.csv --show image -n 1",
            "the class '$5'",
        ),
        (
            "zooniverse",
            "aggregate c.csv --task-column subject_ids --worker-column user_name "
            "--label-column annotations",
            "holds JSON",
        ),
    ],
)
def test_a_refusal_names_its_cause(macbook, case, name, line, cause):
    case(name)
    assert cause in macbook(f"{line} --out out.json", fails=True)
    assert not list(Path().glob("out.*"))


@pytest.mark.parametrize("layout", ["", "--layout sets"])
def test_ticks_on_lines_of_their_own(macbook, case, layout):
    case("appen_newline_sets")
    macbook(f"aggregate f3.csv --task-column _unit_id --label-column trees {layout} --out out")
    assert ticked() == {"7000": {"oak", "elm"}, "7001": {"ash"}, "7002": {"elm"}}


def test_labels_in_brackets(macbook, case):
    case("brackets")
    macbook("aggregate answers.csv --separator ' ' --out out")
    assert set(labels()["label"]) == {"X", "Y"}


def test_one_account_is_one_worker_unless_the_user_knows_better(macbook, case):
    case("ls_one_account_three_names")
    assert "2 answers from 1 worker" in macbook("aggregate export.json --out out")
    assert "6 answers from 3" in macbook("aggregate export.json --worker-column worker --out out")


def test_a_picture_is_shown_as_one(macbook, case):
    case("ls_dollar_class")
    macbook(
        "suggest --classes 5$,10$ --workers ann --tasks tasks.csv --show image -n 1 --out b.json"
    )
    view = ElementTree.parse("b.interface.xml")
    assert view.find("Image").get("value") == "$image"
    assert [choice.get("value") for choice in view.iter("Choice")] == ["5$", "10$"]


@pytest.mark.parametrize(
    ("name", "file", "label"),
    [
        ("arff_escaped_quote", "trees.arff", "Jack's pine"),
        ("arff_sparse_suffix", "trees-test-sparse.arff", "pine"),
    ],
)
def test_an_arff_file_finds_its_labels(macbook, case, name, file, label):
    case(name)
    small = "--method MV+RD --queries 2 --every 1 --repeats 1 --jobs 1 --initial-share 0.3"
    assert "80 instances, 1 feature" in macbook(f"compare --dataset {file} {small} --out out")
    assert list(load_dataset(file).label_names) == [label, "oak"]


@pytest.mark.parametrize(
    "line",
    [
        "suggest answers.csv -n 2 --workers z --out wide.csv",
        "suggest answers.csv -n 2 --workers z --out cols.csv",
        "suggest answers.csv -n 2 --workers z --out nohead.csv",
        "aggregate answers.csv --out res",
    ],
)
def test_a_users_file_is_never_replaced(macbook, case, line):
    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    case("overwrite")
    before = contents()
    assert "would be lost" in macbook(line, fails=True)
    assert contents() == before


def test_a_reused_folder_keeps_only_this_run_and_the_users_own(macbook, case):
    case("stale_figures")
    macbook("aggregate sets.csv --method cbcc --out out")
    assert list(Path("out").glob("communities*.png"))
    Path("out/evidence_of_mine.png").write_bytes(b"mine")
    macbook("aggregate answers.csv --out out")
    figures = {path.name for path in Path("out").glob("*.png")}
    assert figures == {"workers.png", "evidence_of_mine.png"}
