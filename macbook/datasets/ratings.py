"""Public crowds that rate on a scale, differ for a reason, or have language models among them."""

import json
from dataclasses import replace
from typing import Any

import pandas as pd

from macbook.answers import Answers
from macbook.datasets.cache import fetch
from macbook.datasets.containers import CrowdData
from macbook.datasets.crowds import brighter_ratings, named_crowd, snow_job
from macbook.errors import InputError

RATED_CROWDS = ("stars", "prompts", "valence", "brighter", "brexit")
"""The names that :func:`load_ratings` takes."""


def load_ratings(name: str) -> CrowdData:
    """A public crowd whose answers need not have one truth, downloaded on first use.

    ======== ==================================================================================
    name     crowd
    ======== ==================================================================================
    stars    Reviews rated 1 to 5 by people, and by six language models under their own names
    prompts  Prompts rated likewise
    valence  Headlines rated -100 to 100. It alone has ``gold``: the experts' ratings
    brighter Texts rated 0 to 3 for each of six emotions
    brexit   Tweets judged for hate speech by three people from the group targeted, and three others
    ======== ==================================================================================

    ``groups`` says who is a model, or to which group each person belongs.
    """
    if name not in RATED_CROWDS:
        raise InputError(f"No ratings are named {name!r}; choose from {', '.join(RATED_CROWDS)}.")
    nothing = pd.Series(dtype=float)
    if name == "valence":
        rows = snow_job("valence").rename(columns={"response": "label"})
        gold = rows.groupby("task")["gold"].first()
        return named_crowd(name, rows[["task", "worker", "label"]], gold)
    if name == "brighter":
        rows, texts = brighter_ratings()
        return replace(named_crowd(name, rows, nothing, ratings=True), texts=texts)
    if name == "brexit":
        return _brexit()
    people, models = (_rows(f"{name}/{who}_annotations.json") for who in ("human", "llm"))
    table = pd.concat([named_crowd(name, people, nothing).answers.to_frame(), models])
    groups = pd.Series("models", models["worker"].unique(), name="group").rename_axis("worker")
    return CrowdData(name, Answers.from_frame(table), nothing, groups=groups)


def _read(file: str) -> Any:
    return json.loads(fetch(file).read_text(encoding="utf-8"))


def _rows(file: str) -> pd.DataFrame:
    rows = [(task, who, grade) for who, own in _read(file).items() for task, grade in own.items()]
    return pd.DataFrame(rows, columns=["task", "worker", "label"]).astype({"label": int})


def _brexit() -> CrowdData:
    """The tweets themselves are left out: many are hateful."""
    rows = []
    for task, tweet in _read("brexit/HS-Brexit_train.json").items():
        notes = tweet["other_info"]
        lists = (tweet["annotators"], tweet["annotations"], notes["annotators group"])
        for who, said, group in zip(*(text.split(",") for text in lists), strict=True):
            rows.append((int(task), who, int(said), notes[group].removesuffix(" group")))
    table = pd.DataFrame(rows, columns=["task", "worker", "label", "group"])
    crowd = named_crowd("brexit", table.drop(columns="group"), pd.Series(dtype=float))
    groups = table.groupby("worker")["group"].first().set_axis(crowd.answers.workers)
    return replace(crowd, groups=groups)
