"""Simulated raters with known biases and precisions, and groups with views of their own."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.datasets import CrowdData
from macbook.errors import InputError


class PlantedRaters(NamedTuple):
    """Ratings from 1 up, each task's true grade and value, and each rater's bias and precision."""

    answers: Answers
    gold: pd.Series
    values: Floats
    bias: Floats
    precision: Floats


def plant_raters(
    n_tasks: int = 600,
    n_workers: int = 20,
    per_task: int = 3,
    *,
    n_grades: int = 5,
    bias_spread: float = 0.6,
    seed: int = 0,
) -> PlantedRaters:
    """Raters who feel a task's value with a bias and some noise, and round it to a grade.

    The biases have mean zero and standard deviation about ``bias_spread``. The noise runs from a
    quarter of a grade to a whole one.

    Examples
    --------
    >>> plant_raters(n_tasks=100).answers
    Answers(300 answers, 100 tasks, 20 workers, 5 classes)
    """
    if not (n_tasks >= 1 and 1 <= per_task <= n_workers and n_grades >= 2 and bias_spread >= 0):
        raise InputError("Ratings need a task, two grades, and as many raters as each task gets.")
    rng = np.random.default_rng(seed)
    values = rng.uniform(0.5, n_grades + 0.5, n_tasks)
    bias, noise = rng.normal(0, bias_spread, n_workers), 4 ** rng.uniform(-1, 0, n_workers)
    bias -= bias.mean()
    task = np.repeat(np.arange(n_tasks), per_task)
    worker = rng.random((n_tasks, n_workers)).argsort(axis=1)[:, :per_task].ravel()
    felt = rng.normal(values[task] + bias[worker], noise[worker])
    answers = Answers.empty(n_tasks, n_workers, classes=range(1, n_grades + 1)).with_rows(
        task=task,
        worker=worker,
        label=0 * task,
        value=felt.round().clip(1, n_grades).astype(int) - 1,
    )
    gold = pd.Series(values.round().astype(int), name="gold").rename_axis("task")
    return PlantedRaters(answers, gold, values, bias, noise**-2)


def plant_viewpoints(
    sizes: tuple[int, int, int] = (4, 4, 2),
    n_tasks: int = 600,
    *,
    contested: float = 0.25,
    seed: int = 0,
) -> CrowdData:
    """Two careful groups and a careless one, of these ``sizes``, who all answer every task.

    The first group says yes to the clear cases, which are a quarter of the tasks. The second says
    yes to a ``contested`` share as well. The careful follow their group nine times in ten, and the
    careless follow the first group six times in ten. ``gold`` holds the first group's view.
    """
    if min(sizes) < 0 or sum(sizes) < 1 or n_tasks < 1 or not 0 <= contested <= 0.75:
        raise InputError("A crowd needs a task and a worker, and at most 0.75 can be contested.")
    rng = np.random.default_rng(seed)
    group, place = np.repeat([0, 1, 2], sizes), rng.random(n_tasks)
    view = place[:, None] < 0.25 + contested * (group == 1)
    value = view ^ (rng.random(view.shape) < np.where(group == 2, 0.4, 0.1))
    task, worker = np.indices(view.shape).reshape(2, -1)
    answers = Answers.empty(n_tasks, len(group), classes=2).with_rows(
        task=task, worker=worker, label=0 * task, value=value.ravel()
    )
    groups = pd.Series(np.array(["strict", "broad", "careless"])[group], name="group")
    gold = pd.Series((place < 0.25).astype(int), name="gold").rename_axis("task")
    return CrowdData("viewpoints", answers, gold, groups=groups.rename_axis("worker"))
