"""Multi-label data sets, by name or from a file."""

from __future__ import annotations

import os
from dataclasses import replace

import numpy as np
from scipy.io import loadmat

from macbook.datasets.arff import read_arff
from macbook.datasets.cache import fetch
from macbook.datasets.containers import MultiLabelData
from macbook.datasets.synthetic import make_collages
from macbook.errors import InputError

DATASETS = ("collages", "scene", "image", "emotions", "medical")
"""The names that :func:`load_dataset` knows. The first needs no download."""


def load_dataset(source: str | os.PathLike[str] | MultiLabelData = "collages") -> MultiLabelData:
    """Features and true labels, by name."""
    if isinstance(source, MultiLabelData):
        return source
    if source == "collages":
        return make_collages()
    if source == "scene":
        return _scene()
    if source == "image":
        return _image()
    if source in DATASETS:
        fetch(f"{source}/{source}.xml")
        return read_arff(fetch(f"{source}/{source}.arff"))
    raise InputError(f"There is no data set named {source!r}; choose from {', '.join(DATASETS)}.")


def _scene() -> MultiLabelData:
    fetch("scene/scene.xml")
    train, test = (read_arff(fetch(f"scene/scene-{part}.arff")) for part in ("train", "test"))
    return replace(
        train,
        name="scene",
        features=np.vstack([train.features, test.features]),
        labels=np.vstack([train.labels, test.labels]),
    )


def _image() -> MultiLabelData:
    contents = loadmat(fetch("image/miml data.mat"))
    features = np.array([bag.ravel() for bag in contents["bags"].ravel()])
    names = tuple(name.item() for name in contents["class_name"].ravel())
    return MultiLabelData("image", features, contents["targets"].T > 0, names)
