import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from macbook.campaign import Campaign
from macbook.crowds.rehearsal import BIRDS, WORKERS, rehearse

START = "suggest --classes cat,dog --workers ann,bob --tasks 007,=1+1"


@pytest.mark.parametrize("multilabel", [False, True])
def test_ten_rounds_through_commands_and_files(macbook, multilabel):
    world = rehearse(40 if multilabel else 160, multilabel=multilabel)
    pd.DataFrame({"worker": WORKERS, "capacity": 12}).to_csv("crowd.csv", index=False)
    world.features.to_csv("features.csv")
    names = f"--{'labels' if multilabel else 'classes'} {','.join(BIRDS)}"
    names += " --tasks features.csv" if multilabel else " --features features.csv"

    files, batches = [], []
    for number in range(10):
        out = f"round{number}.csv"
        printed = macbook(
            f"suggest {' '.join(files)} {names} --workers crowd.csv -n 40 --out {out}"
        )
        batch = pd.read_csv(out)
        assert len(batch) == 40
        assert batch["worker"].value_counts().max() <= 12
        assert batch["task"].nunique() >= 10
        assert "Estimated error" in printed
        batches.append(world.fill(batch))
        batches[-1].to_csv(out, index=False, sep=";" if number % 2 else ",")
        files.append(out)
    answers = pd.concat(batches)
    assert not answers.drop(columns="answer").duplicated().any()

    printed = macbook(f"aggregate {' '.join(files)} {names} --out out")
    inputs = world.names | ({} if multilabel else {"features": world.features})
    at_random = Campaign(world.fill(world.random_questions(0).head(400)), **inputs)
    assert world.error(pd.read_csv("out/labels.csv")) < 0.8 * world.error(at_random.labels_table())
    _, low, high = Campaign(answers, **inputs).error_range()
    assert f"Estimated error: {low:.1%} to {high:.1%}" in printed


def test_a_workbook_keeps_ids_as_text_there_and_back(macbook):
    macbook(f"{START} -n 4 --out batch.xlsx")
    book = openpyxl.load_workbook("batch.xlsx")
    for task, _, answer in book.active.iter_rows(min_row=2):
        assert task.data_type == "s"
        answer.value = {"007": "cat", "=1+1": "dog"}[task.value]
    book.save("batch.xlsx")
    assert "filled in" in macbook(f"{START} -n 4 --out batch.xlsx", fails=True)
    labels = Campaign("batch.xlsx").labels_table()
    assert labels[["task", "label"]].values.tolist() == [["007", "cat"], ["=1+1", "dog"]]


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "json"])
@pytest.mark.parametrize("worker", ["", "--open-worker"])
def test_a_batch_of_any_kind_is_pending_when_passed_back(macbook, ending, worker):
    macbook(f"{START} {worker} -n 9 --out first.{ending}")
    printed = macbook(f"{START} first.{ending} {worker} -n 9 --out second.csv")
    assert f"{2 if worker else 4} questions still pending" in printed
    assert "No question can be asked" in printed
    assert pd.read_csv("second.csv").empty


@pytest.mark.parametrize(("names", "choice"), [("--classes cat,dog", "cat"), ("--labels x", "yes")])
def test_a_label_studio_round(macbook, names, choice):
    start = f"suggest {names} --tasks 007,b --open-worker -n 2"
    assert "batch.interface.xml" in macbook(f"{start} --out batch.json")
    assert f'value="{choice}"' in Path("batch.interface.xml").read_text()
    items = json.loads(Path("batch.json").read_text())
    result = [{"type": "choices", "from_name": "answer", "value": {"choices": [choice]}}]
    done = items[0] | {"id": 1, "annotations": [{"completed_by": 5, "result": result}]}
    Path("export.json").write_text(json.dumps([done]))

    printed = macbook(f"{start} batch.json export.json --out next.csv")
    assert "1 question still pending" in printed
    again = pd.read_csv("next.csv", dtype=str)
    assert again[["task", "answers_so_far"]].values.tolist() == [[done["data"]["task"], "1"]]


@pytest.mark.parametrize("ending", ["csv", "json"])
def test_what_workers_are_shown_travels_with_the_batch(macbook, ending):
    Path("tasks.csv").write_text('task,text,secret\n007,"Good, I think",1\nb,Dull,2\n')
    start = "suggest --classes up,down --workers ann --tasks tasks.csv --show text -n 1"
    macbook(f"{start} --out first.{ending}")
    macbook(f"{start} first.{ending} --out second.{ending}")
    both = Path(f"first.{ending}").read_text() + Path(f"second.{ending}").read_text()
    assert both.count("Good, I think") == both.count("Dull") == 1
    assert "secret" not in both


def test_names_may_be_repeated_spaced_or_quoted(macbook):
    names = [
        "--classes",
        "a,b",
        "--tasks",
        "t",
        "--workers",
        'ann, "Lee, J"',
        "--workers",
        "x@y.org",
    ]
    macbook("suggest -n 9 --out batch.csv", *names)
    assert sorted(pd.read_csv("batch.csv")["worker"]) == ["Lee, J", "ann", "x@y.org"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("in.csv -n 2 --out in.csv", "also an input"),
        ("in.csv --workers crowd.csv -n 2 --out crowd.csv", "also an input"),
        ("absent.csv -n 2 --out batch.pdf", "must end in"),
        ("in.csv --workers crwod.csv -n 2 --out batch.csv", "crwod.csv"),
        ("in.csv --workers lists/crowd -n 2 --out batch.csv", "lists/crowd"),
        ("in.csv --show text -n 2 --out batch.csv", "--tasks"),
        ("in.csv -n 0 --out batch.csv", "not 0"),
        ("in.csv -n 2 --classes cat,emu --out batch.csv", "dog"),
        ("-n 2 --out batch.csv", "--classes or --labels"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(macbook, line, cause):
    files = {"crowd.csv": "worker\ncy\n", "in.csv": "task,worker,label\na,ann,cat\na,bob,dog\n"}
    for name, text in files.items():
        Path(name).write_text(text)
    assert cause in macbook(f"suggest {line}", fails=True)
    assert {path.name: path.read_text() for path in Path().iterdir()} == files
