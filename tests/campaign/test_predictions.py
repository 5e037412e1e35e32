"""A model's probabilities beside people's answers, and the classifier for new tasks."""

import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit, softmax

from macbook import InputError
from macbook.campaign import Campaign
from macbook.cli import main
from macbook.crowds.rehearsal import BIRDS, rehearse

pytestmark = pytest.mark.filterwarnings("ignore::macbook.InputWarning")

WORLD = rehearse(500, alike=True)


def people(world, n=300):
    questions = world.random_questions(0)
    some = questions[questions["task"].isin(world.truth.index[:150])]
    return world.fill(some[:n])


def machine(world=WORLD, skill=1.5, sharpness=1.0, bias=0.0, seed=5):
    """Its logits are the truth and noise."""
    is_several = world.truth.ndim == 2
    truth = world.truth if is_several else pd.get_dummies(world.truth)[list(BIRDS)]
    logits = skill * (truth.to_numpy() - 0.5) + np.random.default_rng(seed).normal(size=truth.shape)
    logits[:, 0] += bias
    chances = expit(sharpness * logits) if is_several else softmax(sharpness * logits, axis=1)
    return pd.DataFrame(chances, truth.index, truth.columns).reset_index()


def error(world, answers, **inputs):
    return world.error(Campaign(answers, **world.names, **inputs).labels_table())


@pytest.mark.parametrize("calibration", [{}, {"sharpness": 8}, {"sharpness": 0.05}, {"bias": 1.5}])
@pytest.mark.parametrize("with_features", [False, True])
def test_probabilities_beat_people_alone_and_match_hard_answers(calibration, with_features):
    said = machine(**calibration)
    inputs = {"features": WORLD.features} if with_features else {}
    hard = said[["task"]].assign(worker="machine", answer=said[list(BIRDS)].idxmax(axis=1))
    ours = error(WORLD, people(WORLD), predictions=said, **inputs)
    assert ours < error(WORLD, people(WORLD), **inputs) - 0.05
    assert ours <= error(WORLD, [people(WORLD), hard], **inputs) + 0.01


def test_they_help_in_multi_label_work():
    world = rehearse(300, multilabel=True, alike=True)
    answers = people(world, 1200)
    assert error(world, answers, predictions=machine(world, 3)) < 0.5 * error(world, answers)


def test_a_useless_model_costs_little_beside_a_good_one_or_alone():
    useless, inputs = machine(skill=0, sharpness=5, seed=6), {"features": WORLD.features}
    for others in ([], [machine()]):
        without = error(WORLD, people(WORLD), predictions=others, **inputs)
        assert (
            error(WORLD, people(WORLD), predictions=[*others, useless], **inputs) < without + 0.03
        )


def test_with_no_answers_the_labels_are_the_models_and_its_doubts_are_asked_first():
    said = machine().set_index("task")
    campaign = Campaign(classes=BIRDS, workers=["ann"], predictions=said.reset_index())
    assert campaign.labels_table()["label"].tolist() == said.idxmax(axis=1).tolist()
    sureness = said.max(axis=1)
    assert sureness[campaign.suggest(20)["task"]].mean() < sureness.quantile(0.2)


def test_the_models_temperature_does_not_matter():
    tables = (
        Campaign(people(WORLD), features=WORLD.features, predictions=machine(sharpness=each))
        .labels_table()
        .filter(like="p_")
        .to_numpy()
        for each in (0.1, 1.5)
    )
    assert next(tables) == pytest.approx(next(tables), abs=1e-3)


SPELLINGS = {
    "logarithms": np.log,
    "percentages": lambda table: table.map("{:.8%}".format),
    "unscaled": lambda table: table * 0.6,
    "prefixed": lambda table: table.add_prefix("p_").assign(confidence=0.5),
    "reordered": lambda table: table.iloc[::-1, ::-1].rename(columns=str.upper),
    "with a text": lambda table: table.assign(reason="it sounds so"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_a_model_writes_it_gives_the_same_labels(spelling, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    world = rehearse(60)
    people(world).to_csv("answers.csv", index=False)
    SPELLINGS[spelling](machine(world).set_index("task")).to_csv("model.csv")
    line = "aggregate answers.csv --predictions model.csv --out out"
    result = CliRunner().invoke(main, line.split())
    assert result.exit_code == 0, result.output
    expected = Campaign(people(world), predictions=machine(world)).labels_table()
    found = pd.read_csv("out/labels.csv")
    assert found["confidence"].tolist() == pytest.approx(expected["confidence"].tolist(), abs=1e-3)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda table: table.drop(columns=BIRDS[0]), "no columns for the class"),
        (lambda table: table.assign(**{BIRDS[0]: None}), "has no probabilities"),
        (lambda table: table.assign(dodo=0.1), "no class of the answers"),
        (lambda table: table.assign(**{BIRDS[0]: -2.0}), "no probability"),
        (lambda table: table.assign(task="other" + table["task"]), "None of the tasks"),
        (lambda table: table.assign(task="clip0000"), "other probabilities"),
        (lambda table: table[list(BIRDS)].to_numpy(), "names its columns"),
    ],
)
def test_bad_predictions_name_the_cause(spoil, cause):
    with pytest.raises(InputError, match=cause):
        Campaign(people(WORLD), predictions=spoil(machine()))


def test_a_model_may_skip_tasks():
    inputs = {"features": WORLD.features}
    half = error(WORLD, people(WORLD), predictions=machine()[::2], **inputs)
    whole = error(WORLD, people(WORLD), predictions=machine(), **inputs)
    assert whole < half < error(WORLD, people(WORLD), **inputs)


@pytest.mark.parametrize("predictions", [None, machine()[:400]], ids=["people", "with a model"])
def test_the_classifier_takes_new_features_in_every_form(predictions, tmp_path):
    old, new = WORLD.features[:400], WORLD.features[400:][::-1]
    campaign = Campaign(people(WORLD), features=old.reset_index(), predictions=predictions)
    found = campaign.predict(new.reset_index().assign(note="late").iloc[:, ::-1])
    assert found.index.tolist() == new.index.tolist()
    assert np.mean(found == WORLD.truth[new.index]) > 0.5
    classifier = pickle.loads(pickle.dumps(campaign.classifier))
    for form in (new, new.reset_index(), new.to_numpy()):
        assert classifier.predict(form).tolist() == found.tolist()
    assert classifier.classes_[classifier.predict_proba(new).argmax(axis=1)].tolist() == [*found]
    new.to_csv(tmp_path / "new.csv")
    assert campaign.predict(tmp_path / "new.csv").to_dict() == found.to_dict()
    with pytest.raises(InputError, match="band1"):
        campaign.predict(new.drop(columns="band1"))


def test_the_classifier_takes_new_texts_and_gives_sets_of_labels():
    topics = {"sport": "a late goal won the match", "money": "shares fell on weak profits"}
    tasks = pd.DataFrame({"task": range(40), "topic": [*topics] * 20})
    texts = tasks[["task"]].assign(
        body=tasks["topic"].map(topics) + tasks["task"].map(" {}".format)
    )
    new = ["the match had no goal", "profits and shares rose"]
    one, several = (
        Campaign(tasks.assign(worker="ann").rename(columns={"topic": header}), **inputs)
        for header in ("label", "labels")
        for inputs in [{"features": texts, "text_column": "body"}]
    )
    assert pickle.loads(pickle.dumps(one.classifier)).predict(new).tolist() == [*topics]
    table = pd.DataFrame({"task": ["a", "b"], "body": new})
    assert one.predict(table).to_dict() == {"a": "sport", "b": "money"}
    assert several.predict(new).to_dict("list") == {"money": [0, 1], "sport": [1, 0]}


def test_without_features_there_is_no_classifier():
    with pytest.raises(InputError, match="features"):
        Campaign(people(WORLD), predictions=machine()).predict([[0.0]])
