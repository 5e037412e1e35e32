"""Merging the answers of a real crowd with texts, alone and beside a machine annotator."""

import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from macbook.campaign import Campaign
from macbook.datasets import load_crowd, text_features
from macbook.errors import InputWarning
from macbook.studies.registry import Study, on_grid

POOL = 1500
N_SHARED, PEOPLE_PER_TASK = 100, 3
MACHINES = (40, 100, 300, 1500)
"""How many texts outside the pool each naive Bayes machine learns from."""

FEATURES = ("TF-IDF", "encoder", "weak")
"""The second needs macbook's ``text`` extra. The third is TF-IDF drowned in noise."""

_news = cache(partial(load_crowd, "news"))


def _split(seed: int) -> tuple[pd.Index, pd.Index]:
    tasks = _news().answers.tasks
    order = np.random.default_rng(seed).permutation(len(tasks))
    return tasks[order[:POOL]], tasks[order[POOL:]]


def _texts(tasks: pd.Index) -> pd.Series:
    texts = _news().texts
    assert texts is not None
    return texts[tasks]


def _features(kind: str, pool: pd.Index) -> pd.DataFrame:
    encoder = "sentence-transformers/all-MiniLM-L6-v2" if kind == "encoder" else None
    features = text_features(_texts(pool), encoder)
    if kind == "weak":
        features = features[:, :30] + np.random.default_rng(0).normal(0, 0.12, (POOL, 30))
    return pd.DataFrame(features, pool)


def _scores(campaign: Campaign) -> dict[str, float]:
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        labels = campaign.labels_table().set_index("task")["label"]
    error = dict(zip(("estimated", "low", "high"), campaign.error_range(), strict=True))
    return {"accuracy": np.mean(labels == _news().gold[labels.index])} | error


def _with_machine(kind: str, seed: int, machines: tuple[int, ...] = MACHINES) -> pd.DataFrame:
    """People answer a few tasks, and a machine all. The row with no machine has size 0."""
    crowd, (pool, rest) = _news(), _split(seed)
    recorded = crowd.answers.to_frame().sample(frac=1, random_state=seed)
    people = recorded[recorded["task"].isin(pool[:N_SHARED])].groupby("task").head(PEOPLE_PER_TASK)
    start = partial(Campaign, features=_features(kind, pool), random_state=seed)
    rows = [{"size": 0, "machine": np.nan} | _scores(start(people))]
    for size in machines:
        machine = make_pipeline(CountVectorizer(stop_words="english"), MultinomialNB())
        said = machine.fit(_texts(rest[:size]), crowd.gold[rest[:size]]).predict(_texts(pool))
        answers = [people, pd.DataFrame({"task": pool, "worker": "machine", "label": said})]
        own = {"size": size, "machine": np.mean(said == crowd.gold[pool])}
        rows.append(own | _scores(start(answers)))
    return pd.DataFrame(rows).assign(features=kind, seed=seed)


STUDIES = (
    Study(
        "news_machine",
        on_grid(_with_machine, FEATURES, range(5)),
        partial(_with_machine, "weak", 0, (100,)),
        keys=("features", "seed", "size"),
        tolerance={"accuracy": 0.02, "estimated": 0.02},
    ),
)
