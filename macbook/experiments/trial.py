"""One repeat's split and crowd, which every method in a comparison shares."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.preprocessing import MinMaxScaler
from threadpoolctl import threadpool_limits

from macbook.answers import Answers
from macbook.arrays import Floats, Ints
from macbook.crowds import Crowd, simulate_crowd
from macbook.datasets import MultiLabelData
from macbook.errors import InputError
from macbook.experiments.settings import Settings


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
        The initial set's true labels, and NaN for the pool.
    crowd
        Who answers the queries.
    truth : 0/1 array (n_tasks, n_labels)
        The hidden labels, for scoring the answers. In a replay some may be ``UNKNOWN``.
    test_features, test_labels : arrays (n_test, n_features) and (n_test, n_labels)
        For scoring the classifier.
    rows : int array (n_tasks,), optional
        Each task's row in the data set, for showing it.
    """

    dataset: str
    repeat: int
    features: Floats
    answers: Answers
    gold: Floats
    crowd: Crowd
    truth: Ints
    test_features: Floats
    test_labels: Ints
    rows: Ints | None = None


def make_trial(data: MultiLabelData, settings: Settings, repeat: int = 0) -> Trial:
    """Split ``data`` at random, simulate a crowd, and have it answer the initial set."""
    rng = np.random.default_rng([settings.seed, repeat])
    n_instances = len(data.features)
    n_initial = round(settings.initial_share * n_instances)
    n_tasks = n_instances - round(settings.test_share * n_instances)
    if not n_initial < n_tasks < n_instances:
        raise InputError(f"{n_instances} instances are too few to leave a pool and a test set.")
    train, test = np.split(rng.permutation(n_instances), [n_tasks])
    features = MinMaxScaler().fit(data.features[train]).transform(data.features)
    # As in the paper, the simulator studies the whole data set. Only its answers leave it.
    with threadpool_limits(1):
        crowd = simulate_crowd(
            features,
            data.labels,
            settings.crowd,
            n_workers=settings.n_workers,
            noise=settings.noise,
            random_state=int(rng.integers(2**31)),
        )
    available = None if crowd.available is None else crowd.available[train]
    crowd = replace(
        crowd, truth=crowd.truth[train], region=crowd.region[train], available=available
    )

    nobody = Answers.empty(n_tasks, crowd.n_workers, labels=data.label_names)
    can_answer = np.ones((n_initial, nobody.n_labels, crowd.n_workers), dtype=bool)
    if available is not None:
        can_answer &= available[:n_initial, None, :]
    task, label, worker = np.nonzero(can_answer)
    value = crowd.answer(task, label, worker)
    return Trial(
        dataset=data.name,
        repeat=repeat,
        features=features[train],
        answers=nobody.with_rows(task=task, worker=worker, label=label, value=value),
        gold=np.where(np.arange(n_tasks)[:, None] < n_initial, crowd.truth, np.nan),
        crowd=crowd,
        truth=crowd.truth,
        test_features=features[test],
        test_labels=data.labels[test],
        rows=train,
    )
