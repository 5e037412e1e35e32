"""One repeat's split and crowd, which every method in a comparison shares."""

import inspect
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import MinMaxScaler
from threadpoolctl import threadpool_limits

from macbook.answers import Answers
from macbook.arrays import Floats, Ints
from macbook.crowds import Crowd, simulate_crowd
from macbook.datasets import MultiLabelData
from macbook.errors import InputError
from macbook.experiments.loop import ask
from macbook.experiments.settings import Settings
from macbook.plugins import import_object


@dataclass(frozen=True, eq=False)
class Trial:
    """A learning problem. A model may see ``features``, ``answers`` and ``gold``, and no more.

    Attributes
    ----------
    dataset, repeat
        What the trial is called in a results table.
    features : array (n_tasks, n_features)
        The initial set followed by the pool, scaled to [0, 1].
    answers
        The crowd's answers on the initial set. They do not count as queries.
    gold : array (n_tasks, n_labels)
        The initial set's true labels, and NaN for the pool. In single-label work it is a Series
        that gives the class of each task in the initial set.
    crowd
        Who answers the queries.
    truth : int array (n_tasks, n_labels)
        The hidden class codes, which in multi-label work are 0 and 1. They score the answers and
        the pool's labels. In a replay some may be ``UNKNOWN``.
    test_features, test_labels : arrays (n_test, n_features) and (n_test, n_labels)
        For scoring the classifier.
    rows : int array (n_tasks,), optional
        Each task's row in the data set, for showing it.
    unscaled : pair of arrays, optional
        ``features`` and ``test_features`` as the data set gives them, for a method that does its
        own scaling.
    """

    dataset: str
    repeat: int
    features: Floats
    answers: Answers
    gold: Floats | pd.Series
    crowd: Crowd
    truth: Ints
    test_features: Floats
    test_labels: Ints
    rows: Ints | None = None
    unscaled: tuple[Floats, Floats] | None = None

    def inputs(self, scaled: bool) -> tuple[Floats, Floats]:
        """The features of the tasks and of the test set, in [0, 1] or as given."""
        return (
            self.unscaled if self.unscaled and not scaled else (self.features, self.test_features)
        )


def make_trial(data: MultiLabelData, settings: Settings, repeat: int = 0) -> Trial:
    """Split ``data`` at random, simulate a crowd, and have it answer the initial set.

    A crowd of your own is made by calling ``settings.crowd(features, labels)`` with the rows of the
    tasks, and also ``random_state``, ``n_workers`` and ``noise`` if it has such parameters. The
    result must meet :class:`macbook.crowds.Crowd`.
    """
    rng = np.random.default_rng([settings.seed, repeat])
    n_instances = len(data.features)
    n_initial = round(settings.initial_share * n_instances)
    n_tasks = n_instances - round(settings.test_share * n_instances)
    if not n_initial < n_tasks < n_instances:
        raise InputError(f"{n_instances} instances are too few to leave a pool and a test set.")
    train, test = np.split(rng.permutation(n_instances), [n_tasks])
    features = MinMaxScaler().fit(data.features[train]).transform(data.features)
    with threadpool_limits(1):
        crowd = _crowd(features, data.labels, train, settings, int(rng.integers(2**31)))

    nobody = Answers.empty(n_tasks, crowd.n_workers, labels=data.label_names)
    can_answer = np.ones((n_initial, nobody.n_labels, crowd.n_workers), dtype=bool)
    if crowd.available is not None:
        can_answer &= sparse.csr_array(crowd.available, dtype=bool)[:n_initial].toarray()[:, None]
    truth = data.labels[train]
    return Trial(
        dataset=data.name,
        repeat=repeat,
        features=features[train],
        answers=ask(crowd, nobody, *np.nonzero(can_answer)),
        gold=np.where(np.arange(n_tasks)[:, None] < n_initial, truth, np.nan),
        crowd=crowd,
        truth=truth,
        test_features=features[test],
        test_labels=data.labels[test],
        rows=train,
        unscaled=(data.features[train], data.features[test]),
    )


def _crowd(features: Floats, labels: Ints, train: Ints, settings: Settings, seed: int) -> Crowd:
    """The crowd that the settings name, for the tasks in the rows ``train``."""
    kind = settings.crowd
    terms: dict[str, Any] = {"n_workers": settings.n_workers, "noise": settings.noise}
    if isinstance(kind, str) and ":" not in kind:
        # As in the paper, the simulator studies the whole data set. Only its answers leave it.
        whole = simulate_crowd(features, labels, kind, random_state=seed, **terms)
        available = None if whole.available is None else whole.available[train]
        return replace(
            whole, truth=whole.truth[train], region=whole.region[train], available=available
        )
    make = import_object(kind) if isinstance(kind, str) else kind
    terms = {name: value for name, value in terms.items() if value is not None}
    try:
        signature = inspect.signature(make)
        terms |= {"random_state": seed} if "random_state" in signature.parameters else {}
        signature.bind(features, labels, **terms)
    except TypeError as error:
        raise InputError(
            f"The crowd {kind} must be a function or class that takes features and labels: {error}."
        ) from error
    crowd = make(features[train], labels[train], **terms)
    if lacking := [
        name for name in ("n_workers", "available", "answer") if not hasattr(crowd, name)
    ]:
        raise InputError(f"A crowd needs {' and '.join(lacking)}, which {kind} lacks.")
    return crowd
