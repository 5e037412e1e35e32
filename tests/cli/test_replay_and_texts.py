import sys
import types

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from macbook import Answers
from macbook.cli import main
from macbook.datasets import CrowdData, text_features
from macbook.experiments import Settings, follow_run, recorded_trial

RNG = np.random.default_rng(0)
IDS = [f"t{number}" for number in range(120)]
TRUTH = pd.DataFrame(RNG.integers(0, 2, (120, 2)), IDS, ["food", "rain"]).rename_axis("task")
TEXTS = [
    f"{'lovely bread and soup' if food else 'a long meeting'}, {'pouring wet' if rain else 'sunny'}"
    for food, rain in TRUTH.to_numpy()
]
_ASKED = TRUTH.rename_axis(columns="label").stack().rename("answer").reset_index()
# Each worker answered a random half of the questions, so seldom all the labels of a task.
ANSWERS = pd.concat(
    _ASKED.sample(frac=0.5, random_state=seed).assign(worker=name)
    for seed, name in enumerate(["ann", "bob", "cy"])
)
SMALL = "--queries 60 --every 30 --repeats 2 --batch-size 10 --initial-share 0.1 --alpha 1 --jobs 1"
REPLAY = f"compare --answers answers.csv --features texts.csv --text-column body --out out {SMALL}"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    ANSWERS.to_csv("answers.csv", index=False)
    ANSWERS[ANSWERS["task"].isin(IDS[:80])].to_csv("some.csv", index=False)
    TRUTH.to_csv("gold.csv")
    table = pd.DataFrame({"body": TEXTS, "task": IDS, "source": "web"})
    table.sample(frac=1, random_state=0).to_csv("texts.csv", index=False)


def run(command):
    return CliRunner().invoke(main, command.split())


@pytest.mark.parametrize("method", ["auto", "cmac"])
def test_texts_predict_the_tasks_that_nobody_answered(method):
    result = run(
        f"aggregate some.csv --features texts.csv --text-column body --method {method} --out o"
    )
    assert "text 'body'; left out 'source'" in result.output
    labels = pd.read_csv("o/labels.csv").pivot(index="task", columns="label", values="answer")
    assert (labels.loc[IDS[80:]].to_numpy() == TRUTH[80:].to_numpy()).all()
    assert run("aggregate some.csv --out o").exit_code == 0, "Its own results may be replaced."


@pytest.mark.parametrize("more", ["", "--open-worker"])
def test_cmac_suggests_questions_that_are_still_open(more):
    run(
        f"suggest some.csv --features texts.csv --text-column body --method cmac -n 30 "
        f"--out b.csv {more}"
    )
    batch = pd.read_csv("b.csv", dtype=str).drop(columns="answer")
    assert len(batch.drop_duplicates()) == 30
    assert batch.merge(pd.read_csv("some.csv")).empty


def test_a_users_crowd_is_replayed_between_a_floor_and_a_ceiling():
    result = run(f"{REPLAY} --gold gold.csv --method cmac --method MV+RD")
    assert result.exit_code == 0, result.output
    means = pd.read_csv("out/references.csv").groupby("reference")["micro_f1"].mean()
    assert means["constant guess"] == pytest.approx(2 / 3, abs=0.08)
    assert means["all answers"] > 0.95
    assert (pd.read_csv("out/curves.csv")["answer_accuracy"].dropna() == 1).all()


def test_a_replay_can_buy_every_recorded_answer_of_the_pool_and_no_other():
    answers = Answers.from_frame(ANSWERS).reindex(tasks=IDS)
    data = CrowdData("own", answers, TRUTH[:100], texts=pd.Series(TEXTS, IDS))
    settings = Settings(queries=1000, every=1000, initial_share=0.1, alpha=1.0)
    trial = recorded_trial(data, settings)
    *_, (model, _) = follow_run("MV+RD", trial, settings)
    seen = model.answers_.to_frame().assign(task=lambda t: answers.tasks[trial.rows[t["task"]]])
    recorded = ANSWERS[ANSWERS["task"].isin(answers.tasks[trial.rows])]
    assert len(trial.test_labels) == 50
    assert len(seen) == len(recorded) == len(seen.merge(recorded))


def test_a_users_own_method_selector_and_classifier_run(tmp_path):
    (tmp_path / "own_parts.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\n"
        "from macbook.experiments import Method\n"
        "from macbook.selection import InformativeSelector\n"
        "both = Method('Bayes', GaussianNB(), InformativeSelector())\n"
    )
    own = ["own_parts:both", "own_parts:InformativeSelector", "own_parts:GaussianNB"]
    result = run(f"{REPLAY} --gold gold.csv --method {' --method '.join(own)}")
    assert result.exit_code == 0, result.output
    assert pd.read_csv("out/curves.csv")["method"].unique().tolist() == ["Bayes", *own[1:]]


def test_a_data_set_of_texts_gets_a_simulated_crowd():
    TRUTH.assign(body=TEXTS).to_csv("set.csv")
    options = "--label-columns food,rain --text-column body --method cmac"
    assert run(f"compare --dataset set.csv {options} --out out {SMALL}").exit_code == 0
    assert pd.read_csv("out/curves.csv")["micro_f1"].iloc[-1] > 0.9


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (REPLAY, "needs --features and --gold"),
        (f"{REPLAY} --gold gold.csv --crowd paper", "is a real crowd"),
        (f"{REPLAY} --gold gold.csv --workers 9", "is a real crowd"),
        (f"{REPLAY} --gold gold.csv --dataset collages", "either --dataset"),
        (f"{REPLAY} --gold gold.csv --method json:dumps", "not a Method"),
        ("compare --out out", "either --dataset"),
        ("compare --dataset collages --crowd recorded --out out", "no recorded answers"),
        ("compare --dataset collages --gold gold.csv --out out", "no use for --gold"),
        ("compare --dataset collages --text-column body --out out", "use for --text-column"),
        ("aggregate some.csv --method cmac --out out", "needs --features"),
        ("aggregate some.csv --text-column body --out out", "use for --text-column"),
        ("aggregate some.csv --features texts.csv --text-column x --out out", "no column 'x'"),
        ("aggregate some.csv --features texts.csv --encoder m --out out", "needs --text-column"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(command, cause):
    result = run(command)
    assert result.exit_code == 1
    assert cause in result.output


def test_an_encoder_sees_each_text_once(monkeypatch, capsys):
    seen = []

    class Lengths:
        def __init__(self, name):
            self.scale = len(name)

        def encode(self, batch, **options):
            seen.extend(batch)
            return np.array([[self.scale * len(text), 1.0] for text in batch])

    module = types.SimpleNamespace(SentenceTransformer=Lengths)
    monkeypatch.setitem(sys.modules, "sentence_transformers", module)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert text_features(["a", "bbb", "a"], "m")[:, 0].tolist() == [1, 3, 1]
    assert "Encoding" in capsys.readouterr().err
    assert text_features(["cc", "bbb"], "m")[:, 0].tolist() == [2, 3]
    assert seen == ["a", "bbb", "cc"]
    assert text_features(["a"], "mm")[0, 0] == 2


@pytest.mark.parametrize("gap", [" ", ""])
def test_an_encoder_reads_past_its_limit(monkeypatch, gap):
    class ShortSighted:
        """Counts the letters a and b among the first 20."""

        max_seq_length = 20

        def __init__(self, name):
            self.tokenizer = lambda text, **options: {"input_ids": list(text)}

        def encode(self, batch, **options):
            counts = np.array([[text[:20].count(letter) for letter in "ab"] for text in batch])
            return counts / np.linalg.norm(counts, axis=1, keepdims=True)

    module = types.SimpleNamespace(SentenceTransformer=ShortSighted)
    monkeypatch.setitem(sys.modules, "sentence_transformers", module)
    short, long = text_features(["a", gap.join("a" * 25 + "b" * 75)], "m")
    assert short.tolist() == [1, 0]
    assert long == pytest.approx(np.array([1, 3]) / np.sqrt(10), abs=0.05)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    result = run("aggregate some.csv --features texts.csv --text-column body --encoder m --out o")
    assert "`text` extra" in result.output
