"""Every aggregator on the public crowds: whole, thinned, and labelled actively."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone

from macbook.aggregation import (
    BCC,
    Aggregator,
    AutoAggregator,
    CommunityBCC,
    DawidSkene,
    MajorityVote,
    VoteShares,
)
from macbook.aggregation.scores import score_posterior
from macbook.answers import UNKNOWN, Answers
from macbook.crowds import RecordedCrowd
from macbook.datasets import MULTI_LABEL_CROWDS, SINGLE_LABEL_CROWDS, load_crowd
from macbook.experiments import LABELLING_SELECTORS, labelling_curve
from macbook.studies.registry import Study

AGGREGATORS: Mapping[str, Aggregator] = {
    "Majority vote": MajorityVote(),
    "Vote shares": VoteShares(),
    "Dawid-Skene": DawidSkene(),
    "BCC": BCC(),
    "One community": CommunityBCC(1),
    "Four communities": CommunityBCC(4),
    "Community BCC": CommunityBCC(),
    "auto": AutoAggregator(),
}
"""Each has its default settings. "Community BCC" lets the evidence choose the count."""

LABELLERS = ("Vote shares", "BCC", "Four communities", "auto")
REPEATS = range(5)


def thin(answers: Answers, per_task: int, seed: int) -> Answers:
    """A random ``per_task`` of each question's answers, or all of them where there are fewer."""
    shuffled = answers.take(np.random.default_rng(seed).permutation(len(answers)))
    question = pd.Series(shuffled.task * answers.n_labels + shuffled.label)
    return shuffled.take(question.groupby(question).cumcount().to_numpy() < per_task)


def on_grid(measure: Callable[..., pd.DataFrame], *axes: Iterable[Any]) -> Callable[..., Any]:
    """A study's ``compute``: ``measure`` at every combination of ``axes``, in one table."""

    def compute(jobs: int) -> pd.DataFrame:
        tables = Parallel(jobs)(delayed(measure)(*case) for case in product(*axes))
        return pd.concat(tables, ignore_index=True)

    return compute


def _score(method: str, answers: Answers, gold: Any) -> dict[str, Any]:
    model = clone(AGGREGATORS[method]).fit(answers)
    found = {"communities": np.mean(model.n_communities_)} if method == "Community BCC" else {}
    return {"method": method, **score_posterior(model.posterior_, answers, gold), **found}


def _whole(dataset: str) -> pd.DataFrame:
    crowd = load_crowd(dataset)
    answers = crowd.answers
    rows = [_score(method, answers, crowd.gold) for method in AGGREGATORS]
    if answers.multilabel:
        any_yes = answers.counts()[:, :, 1] > 0
        rows.append({"method": "Any vote", **score_posterior(any_yes, answers, crowd.gold)})
    sizes = {"answers": len(answers), "tasks": answers.n_tasks, "workers": answers.n_workers}
    sizes |= {"classes": answers.n_classes, "labels": answers.n_labels}
    return pd.DataFrame({"dataset": dataset, **sizes, **row} for row in rows)


def _thinned(dataset: str, per_task: int, repeat: int) -> pd.DataFrame:
    crowd = load_crowd(dataset)
    answers = thin(crowd.answers, per_task, seed=repeat)
    case = {"dataset": dataset, "per_task": per_task, "repeat": repeat}
    return pd.DataFrame(case | _score(method, answers, crowd.gold) for method in AGGREGATORS)


def _communities(dataset: str) -> pd.DataFrame:
    """Each community's inferred confusion matrix, and how often gold says its members are right."""
    crowd = load_crowd(dataset)
    answers, model = crowd.answers, CommunityBCC().fit(crowd.answers)
    member_of = model.memberships_.argmax(axis=1)
    gold = answers.encode_gold(crowd.gold)[answers.task, 0]
    rows = []
    for community, confusion in enumerate(model.community_confusion_):
        theirs = member_of[answers.worker] == community
        right = pd.Series(answers.value == gold)[theirs & (gold != UNKNOWN)]
        summary = {
            "dataset": dataset,
            "community": community,
            "workers": np.sum(member_of == community),
            "share_of_answers": theirs.mean(),
            "inferred_accuracy": confusion.diagonal() @ model.class_shares_,
            "gold_accuracy": right.mean(),
        }
        for (truth, answer), probability in np.ndenumerate(confusion):
            rows.append(summary | {"truth": truth, "answer": answer, "probability": probability})
    return pd.DataFrame(rows)


def _labelling(method: str, selector: str, repeat: int, budget: int = 1500) -> pd.DataFrame:
    crowd = load_crowd("cf")
    curve = labelling_curve(
        AGGREGATORS[method],
        selector,
        RecordedCrowd(crowd.answers),
        crowd.answers,
        crowd.gold,
        budget=budget,
        every=100,
        batch_size=50,
        random_state=repeat,
    )
    return curve.assign(method=method, selector=selector, repeat=repeat)


_CLOSE = {"accuracy": 0.004, "nlpd": 0.02}

STUDIES = (
    Study(
        "real_aggregators",
        on_grid(_whole, (*SINGLE_LABEL_CROWDS, *MULTI_LABEL_CROWDS)),
        partial(_whole, "rte"),
        keys=("dataset", "method"),
        tolerance=_CLOSE,
    ),
    Study(
        "real_thinned",
        on_grid(_thinned, SINGLE_LABEL_CROWDS, (2, 3), REPEATS),
        partial(_thinned, "rte", 3, 0),
        keys=("dataset", "per_task", "repeat", "method"),
        tolerance=_CLOSE,
    ),
    Study(
        "real_communities",
        on_grid(_communities, SINGLE_LABEL_CROWDS),
        partial(_communities, "bluebird"),
        keys=("dataset", "community", "truth", "answer"),
        tolerance={"probability": 0.02, "workers": 1},
    ),
    Study(
        "real_labelling",
        on_grid(_labelling, LABELLERS, LABELLING_SELECTORS, REPEATS),
        partial(_labelling, "auto", "uncertain task, best worker", 0, budget=500),
        keys=("method", "selector", "repeat", "answers"),
        tolerance={"accuracy": 0.02, "nlpd": 0.05},
    ),
)
