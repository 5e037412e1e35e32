"""The sets that need no download."""

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import f1_score

from macbook.datasets import MultiLabelData, load_dataset, make_multilabel
from macbook.errors import InputError


def score(data, n_train):
    half = len(data.labels) // 2
    model = RidgeClassifier().fit(data.features[:n_train], data.labels[:n_train])
    return f1_score(data.labels[half:], model.predict(data.features[half:]), average="micro")


def test_collages_are_fixed_and_can_be_shown():
    data = load_dataset("collages")
    assert (data.features.shape, data.images.shape) == ((1200, 126), (1200, 8, 24))
    assert (data.images.min(), data.images.max()) == (0, 1)
    assert data.labels.sum(axis=1).min() == 1
    assert len(np.unique(data.features, axis=0)) == 1200
    np.testing.assert_array_equal(load_dataset("Collages").features, data.features)
    assert load_dataset(data) is data


def test_collages_can_be_learnt_and_their_labels_go_together():
    data = load_dataset("collages")
    few, more, many = (score(data, n_train) for n_train in (30, 120, 600))
    assert 0.55 < few < more - 0.05 < many - 0.08
    correlation = np.corrcoef(data.labels.T)
    assert min(correlation[0, 1], correlation[2, 3], correlation[4, 5]) > 0.4
    assert correlation[0, 2] < -0.3


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9, 1])
def test_label_correlation_follows_sheppards_formula(correlation):
    labels = make_multilabel(20000, correlation=correlation, prevalence=0.5, random_state=0).labels
    pairs = np.corrcoef(labels.T)[np.triu_indices(5, 1)]
    np.testing.assert_allclose(pairs, 2 / np.pi * np.arcsin(correlation), atol=0.03)


def test_difficulty_and_prevalence():
    sets = [make_multilabel(4000, difficulty=level, random_state=0) for level in (0, 0.5, 1)]
    easy, middling, hopeless = (score(data, 2000) for data in sets)
    assert easy > 0.9 > middling > 0.5 > hopeless
    np.testing.assert_allclose([data.labels.mean() for data in sets], 0.3, atol=0.02)


@pytest.mark.parametrize(
    "setting", [{"n_labels": 0}, {"n_instances": 2.5}, {"correlation": 2}, {"prevalence": 1}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        make_multilabel(**setting)


@pytest.mark.parametrize(
    ("features", "labels", "message"),
    [
        ([[1.0], [np.nan]], [[0], [1]], "feature 1 of instance 2"),
        ([[1.0], [2.0]], [[0]], "shape"),
        ([[1.0]], [[2]], "is 2, not 0 or 1"),
        ([[1.0]], [[0, 1]], "label names"),
    ],
)
def test_a_data_set_checks_itself(features, labels, message):
    with pytest.raises(InputError, match=message):
        MultiLabelData("mine", features, labels, ("a",))
