"""The public sets have the sizes that their authors give, and the scores that peers measure."""

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.metrics import f1_score

from macbook.datasets import load_crowd, load_dataset
from macbook.datasets.__main__ import main as fetch_all
from macbook.errors import InputError


@pytest.mark.parametrize(
    ("name", "shape", "n_labels", "cardinality"),
    [
        ("scene", (2407, 294), 6, 1.074),
        ("image", (2000, 135), 5, 1.236),
        ("emotions", (593, 72), 6, 1.868),
        ("medical", (978, 1449), 45, 1.245),
    ],
)
def test_multi_label_sets(name, shape, n_labels, cardinality):
    data = load_dataset(name)
    assert (data.name, data.features.shape, len(data.label_names)) == (name, shape, n_labels)
    assert data.cardinality == pytest.approx(cardinality, abs=1e-3)


# The accuracies of a majority vote, with ties sharing the credit, are quoted.
@pytest.mark.parametrize(
    ("name", "sizes", "accuracy"),
    [
        ("cf", (1720, 300, 461, 5), 0.8822),
        ("ms", (2945, 700, 44, 10), 0.7042),
        ("sp", (27746, 4999, 203, 2), 0.8859),
        ("zencrowd", (11271, 2040, 74, 2), 0.8615),
        ("product", (24945, 8315, 176, 2), 0.8966),
        ("bluebird", (4212, 108, 39, 2), 0.7593),
        ("dog", (8070, 807, 109, 4), 0.8222),
        ("rte", (8000, 800, 164, 2), 0.8969),
        ("web", (15567, 2665, 177, 5), 0.7306),
        ("cf_amt", (6025, 300, 110, 5), 0.8533),
        ("sp_amt", (10000, 500, 143, 2), 0.943),
        ("zencrowd_all", (19878, 2040, 78, 2), 0.8301),
        ("zencrowd_in", (10364, 2040, 25, 2), 0.7404),
        ("trec", (88385, 19033, 762, 2), 0.6514),
        ("relevance", (96606, 20231, 766, 4), 0.5424),
        ("posent", (20000, 1000, 85, 2), 0.9335),
        ("face", (5242, 584, 27, 4), 0.6367),
        ("adult", (89650, 11039, 825, 4), 0.7583),
        ("fact", (214870, 42624, 57, 3), 0.9019),
        ("labelme", (2547, 1000, 59, 8), 0.766),
        ("temp", (4620, 462, 76, 2), 0.9361),
        ("quiz_english", (1890, 30, 63, 5), 0.4278),
        ("quiz_pokemon", (1100, 20, 55, 6), 0.65),
        ("music", (2945, 700, 44, 10), 0.7042),
    ],
)
def test_single_label_crowds(name, sizes, accuracy):
    crowd = load_crowd(name)
    answers = crowd.answers
    assert (len(answers), answers.n_tasks, answers.n_workers, answers.n_classes) == sizes
    assert answers.workers.str.fullmatch(r"w\d{3}").all()
    truth = answers.encode_gold(crowd.gold)[:, 0]
    counts = answers.counts()[truth >= 0, 0]
    winners = counts == counts.max(axis=1, keepdims=True)
    credit = winners[np.arange(len(counts)), truth[truth >= 0]] / winners.sum(axis=1)
    assert credit.mean() == pytest.approx(accuracy, abs=1e-4)


# The micro-F1 of a majority vote and of any one vote are quoted.
@pytest.mark.parametrize(
    ("name", "sizes", "scores"),
    [("sonyc", (2794, 549, 8, 443), (0.704, 0.855)), ("affect", (100, 38, 6, 100), (0.423, 0.465))],
)
def test_multi_label_crowds(name, sizes, scores):
    crowd = load_crowd(name)
    answers = crowd.answers
    assert (answers.n_tasks, answers.n_workers, answers.n_labels, len(crowd.gold)) == sizes
    truth = answers.encode_gold(crowd.gold)
    no, yes = answers.counts()[truth >= 0].T
    measured = [f1_score(truth[truth >= 0], guess) for guess in (yes > no, yes > 0)]
    np.testing.assert_allclose(measured, scores, atol=1e-3)


def test_features_and_texts_line_up_with_their_tasks():
    music = load_crowd("music")
    assert (music.features.shape, music.test_features.shape) == ((700, 124), (300, 124))
    assert music.test_gold.index.intersection(music.answers.tasks).empty
    scale = music.features.std(axis=0)
    centres = [music.features[music.gold == genre].mean(axis=0) for genre in music.answers.classes]
    distances = np.linalg.norm((music.test_features[:, None] - centres) / scale, axis=2)
    assert (music.answers.classes[distances.argmin(axis=1)] == music.test_gold).mean() > 0.4
    affect = load_crowd("affect")
    assert affect.texts.index.equals(affect.answers.tasks)


def test_unknown_names_list_the_known():
    with pytest.raises(InputError, match="choose from collages, scene"):
        load_dataset("scenes")
    with pytest.raises(InputError, match="choose from cf, ms"):
        load_crowd("scene")


def test_labelme_has_features_and_test_pictures_and_a_quiz_its_questions():
    crowd = load_crowd("labelme")
    assert (crowd.features.shape, crowd.test_features.shape) == ((1000, 200), (1188, 200))
    assert set(crowd.test_gold) == set(crowd.answers.classes)
    quiz = load_crowd("quiz_english")
    assert quiz.texts.index.equals(quiz.answers.tasks)
    assert quiz.texts.str.contains("\nE. ").all()


def test_news_has_texts_and_its_gold_is_the_panels_plurality():
    crowd = load_crowd("news")
    answers, votes = crowd.answers, crowd.answers.counts()[:, 0]
    sizes = len(answers), answers.n_tasks, answers.n_workers, answers.n_classes
    assert sizes == (28768, 3000, 10, 4)
    truth = answers.encode_gold(crowd.gold)[:, 0]
    assert (votes[np.arange(3000), truth] == votes.max(axis=1)).all()
    assert crowd.texts.index.equals(answers.tasks)
    assert (crowd.gold[crowd.texts.str.contains("quarterback")] == "sports").mean() > 0.9


def test_make_data_checks_every_file():
    load_crowd("quiz_science")
    assert "files are in" in CliRunner().invoke(fetch_all).output
