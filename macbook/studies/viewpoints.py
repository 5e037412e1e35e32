"""Ratings, groups that differ, soft labels and language models, on the public crowds."""

import warnings
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from macbook.aggregation import AutoAggregator, DawidSkene, OrdinalModel, SmoothedVote
from macbook.answers import Answers
from macbook.campaign import Campaign
from macbook.crowds import simulate_awkward
from macbook.crowds.planted import plant_communities
from macbook.datasets import SINGLE_LABEL_CROWDS, load_ratings
from macbook.errors import InputWarning
from macbook.metrics import nlpd
from macbook.quality import compare_groups, find_groups, replacement_test, soft_labels
from macbook.studies.real_crowds import public_crowd
from macbook.studies.registry import Study, on_grid

DRAWS = range(10)
MARGINS = {"stars": 0.1, "prompts": 0.15}
"""The margins that the test's authors use for these annotators."""

_ratings = cache(load_ratings)


def _quietly(model: Any, answers: Any) -> Any:
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        return model.fit(answers)


def _estimates(table: pd.DataFrame, groups: Any = None) -> Iterator[tuple[str, pd.Series]]:
    """Each method's rating of each task."""
    by_task = table.groupby("task")["label"]
    ordinal = OrdinalModel(groups=groups).fit(table).labels_table().set_index("task")
    yield from {
        "mean": by_task.mean(),
        "median": by_task.median(),
        "auto": _quietly(AutoAggregator(groups=groups), table).predict(),
        "ordinal, likeliest": ordinal["label"],
        "ordinal, expected": ordinal["expected"],
    }.items()


def _against_a_person(dataset: str, draw: int) -> pd.DataFrame:
    """One person's rating of each task is held out, and the others are merged."""
    crowd = _ratings(dataset)
    table = crowd.answers.to_frame()
    assert crowd.groups is not None
    is_person = ~table["worker"].isin(crowd.groups.index)
    held_out = table[is_person].sample(frac=1, random_state=draw).drop_duplicates("task")
    rest, target = table.drop(held_out.index), held_out.set_index("task")["label"]
    panels = {
        "people": (rest[is_person[rest.index]], None),
        "with models": (rest, None),
        "with models, named": (rest, crowd.groups),
    }
    return pd.DataFrame(
        {"dataset": dataset, "draw": draw, "panel": panel, "method": method}
        | {"error": (estimate - target).abs().mean()}
        for panel, (rows, groups) in panels.items()
        for method, estimate in _estimates(rows, groups)
    )


def _against_gold(dataset: str, draw: int) -> pd.DataFrame:
    """The error's standard error is over tasks, for its difference from the mean's."""
    if dataset == "leniency":
        crowd = simulate_awkward(dataset, seed=100 + draw)
    else:
        crowd = _ratings(dataset) if dataset == "valence" else public_crowd(dataset)
    table = crowd.answers.to_frame()
    estimates = dict(_estimates(table), **{"Dawid-Skene": _quietly(DawidSkene(), table).predict()})
    misses = pd.DataFrame(estimates).loc[crowd.gold.index]
    right = np.floor(misses + 0.5).eq(crowd.gold, axis=0)
    errors = misses.sub(crowd.gold, axis=0).abs()
    scores = {"error": errors.mean(), "accuracy": right.mean()}
    scores["standard_error"] = errors.sub(errors["mean"], axis=0).sem()
    return pd.DataFrame(scores).reset_index(names="method").assign(dataset=dataset, draw=draw)


def _gold_study(jobs: int) -> pd.DataFrame:
    public = on_grid(_against_gold, ("valence", "web", "adult"), [0])(jobs)
    return pd.concat([public, on_grid(_against_gold, ["leniency"], DRAWS)(jobs)])


def _soft(dataset: str) -> pd.DataFrame:
    """One answer is held out from each task that has two or more."""
    crowd = public_crowd(dataset)
    answers = crowd.answers.take(np.random.default_rng(0).permutation(len(crowd.answers)))
    is_held = ~pd.Index(answers.task).duplicated() & (np.bincount(answers.task)[answers.task] > 1)
    rest, held = answers.take(~is_held), answers.take(is_held)
    model = _quietly(AutoAggregator(), rest)
    beliefs = {
        "soft labels": soft_labels(model).to_numpy(),
        "auto": model.posterior_,
        "smoothed": SmoothedVote().fit(rest).posterior_,
    }
    scores = {name: nlpd(each[held.task], held.value) for name, each in beliefs.items()}
    return pd.DataFrame([{"dataset": dataset, "family": crowd.family or dataset} | scores])


def _duplicated(dataset: str) -> pd.DataFrame:
    """The share of labels that change when the busiest worker is there six times."""
    table = public_crowd(dataset).answers.to_frame()
    own = table[table["worker"] == table["worker"].mode()[0]]
    more = pd.concat([table, *(own.assign(worker=f"copy {number}") for number in range(5))])
    models = {"auto": AutoAggregator(), "smoothed": SmoothedVote(), "ds": DawidSkene()}
    changed = {
        name: np.mean(_quietly(model, table).predict() != _quietly(model, more).predict())
        for name, model in models.items()
    }
    return pd.DataFrame([{"dataset": dataset} | changed])


def crowd_without_groups(seed: int) -> Answers:
    """Independent workers who differ in care and in bias, some of whom only guess."""
    rng = np.random.default_rng(seed)
    n_workers, n_classes = rng.choice([6, 12, 30]), rng.choice([2, 3, 5])
    care = np.where(rng.random(n_workers) < 0.2, 0, rng.uniform(0.3, 0.95, n_workers))[
        :, None, None
    ]
    guesses = rng.dirichlet(np.full(n_classes, 3.0), (n_workers, 1))
    confusion = care * np.eye(n_classes) + (1 - care) * guesses
    n_tasks, per_task = rng.choice([200, 800]), rng.choice([3, 6])
    return plant_communities(confusion, n_workers, n_tasks, per_task, seed=seed).answers


def _groups(dataset: str) -> pd.DataFrame:
    if dataset.isdecimal():
        answers = crowd_without_groups(int(dataset))
    else:
        answers = (_ratings if dataset == "brexit" else public_crowd)(dataset).answers
    found = find_groups(answers)
    overlap = compare_groups(answers, found)["overlap"].min()
    kind = "simulated" if dataset.isdecimal() else "real"
    row = {"dataset": f"crowd {dataset}" if dataset.isdecimal() else dataset, "kind": kind}
    return pd.DataFrame([row | {"groups": found.nunique(), "overlap": overlap}])


def _brexit(jobs: int = 1) -> pd.DataFrame:
    """A row for each annotator, by the group that was found and the one that the authors give."""
    crowd = _ratings("brexit")
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        campaign = Campaign(crowd.answers)
        workers, labels = campaign.workers_table(), campaign.group_labels()
    merged = campaign.aggregator.workers_table()["accuracy"]
    return workers[["worker", "group", "accuracy"]].assign(
        given_group=workers["worker"].map(crowd.groups),
        accuracy_if_one_truth=merged,
        group_hateful=[labels[f"group_{name}"].sum() for name in workers["group"]],
        merged_hateful=campaign.labels_table()["label"].sum(),
        split=labels["split"].sum(),
        overlap=compare_groups(crowd.answers, crowd.groups)["overlap"].item(),
    )


def _replacements(dataset: str) -> pd.DataFrame:
    crowd = _ratings(dataset)
    answers, rows = crowd.answers, []
    assert crowd.groups is not None
    people, scores = answers.workers.difference(crowd.groups.index), answers.classes.to_numpy(float)
    for model in crowd.groups.index:
        found = replacement_test(
            answers, model, people=people, scores=scores, margin=MARGINS[dataset]
        )
        rates = {"winning_rate": found.winning_rate, "advantage": found.advantage}
        rows.append({"dataset": dataset, "model": model} | found.lead._asdict() | rates)
    return pd.DataFrame(rows)


STUDIES = (
    Study(
        "ratings_held_out",
        on_grid(_against_a_person, MARGINS, DRAWS),
        partial(_against_a_person, "stars", 0),
        keys=("dataset", "draw", "panel", "method"),
        tolerance={"error": 0.006},
    ),
    Study(
        "ratings_gold",
        _gold_study,
        partial(_against_gold, "web", 0),
        keys=("dataset", "draw", "method"),
        tolerance={"error": 0.005, "accuracy": 0.005},
    ),
    Study(
        "soft_labels",
        on_grid(_soft, SINGLE_LABEL_CROWDS),
        partial(_soft, "dog"),
        keys=("dataset",),
        tolerance={"soft labels": 0.003},
    ),
    Study(
        "duplicated_workers",
        on_grid(_duplicated, SINGLE_LABEL_CROWDS),
        partial(_duplicated, "temp"),
        keys=("dataset",),
        tolerance={"auto": 0.005, "smoothed": 0.005},
    ),
    Study(
        "groups_found",
        on_grid(_groups, ("brexit", *SINGLE_LABEL_CROWDS, *map(str, range(100)))),
        partial(_groups, "brexit"),
        keys=("dataset",),
        tolerance={"groups": 0, "overlap": 0.005},
    ),
    Study("groups_brexit", _brexit, _brexit, keys=("worker",), tolerance={"accuracy": 0.005}),
    Study(
        "model_replacements",
        on_grid(_replacements, MARGINS),
        partial(_replacements, "stars"),
        keys=("dataset", "model"),
        tolerance={"value": 0.001, "winning_rate": 0.001},
    ),
)
