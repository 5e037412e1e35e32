"""The public sets have the sizes that their authors give, and the scores that peers measure."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from macbook.datasets import load_crowd, load_dataset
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
