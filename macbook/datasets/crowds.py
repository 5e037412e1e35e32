"""Public recordings of real crowds."""

from __future__ import annotations

import csv
import tarfile
from dataclasses import replace

import pandas as pd

from macbook.answers import Answers
from macbook.datasets.cache import fetch
from macbook.datasets.containers import CrowdData
from macbook.errors import InputError

SINGLE_LABEL_CROWDS = ("cf", "ms", "sp", "zencrowd", "product", "bluebird", "dog", "rte", "web")
"""The nine public crowds that give each task one class."""

MULTI_LABEL_CROWDS = ("sonyc", "affect")
"""The public crowds that answer yes or no for each label."""

CROWDS = (*SINGLE_LABEL_CROWDS, *MULTI_LABEL_CROWDS, "music")
EMOTIONS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
EMOTION_PRESENT = 25


def load_crowd(name: str) -> CrowdData:
    """A public crowd's answers and gold labels, downloaded on first use.

    Workers are renamed ``w001``, ``w002``, ... Exact repeats of a row are dropped. Where a worker
    answered a task in two ways, as in ``zencrowd``, both rows stay.

    Parameters
    ----------
    name : str
        One of ``SINGLE_LABEL_CROWDS`` or ``MULTI_LABEL_CROWDS``, or ``"music"``, which is the
        ``ms`` crowd with audio features and test clips.
    """
    if name not in CROWDS:
        raise InputError(f"There is no crowd named {name!r}; choose from {', '.join(CROWDS)}.")
    if name in ("cf", "ms", "sp"):
        columns = ["worker", "task", "label", "gold"]
        rows = pd.read_csv(fetch(f"{name}/{name.upper()}.csv"), names=columns, usecols=range(4))
        return _crowd(name, rows, rows.groupby("task")["gold"].first())
    if name in SINGLE_LABEL_CROWDS:
        rows = pd.read_csv(fetch(f"{name}/label.csv")).rename(columns={"item": "task"})
        return _crowd(name, rows, pd.read_csv(fetch(f"{name}/truth.csv"), index_col=0)["truth"])
    return {"sonyc": _sonyc, "affect": _affect, "music": _music}[name]()


def _crowd(name: str, rows: pd.DataFrame, gold: pd.Series | pd.DataFrame) -> CrowdData:
    answers = Answers.from_frame(rows.drop_duplicates())
    aliases = pd.Index([f"w{number + 1:03d}" for number in range(answers.n_workers)])
    gold = gold[gold.index.isin(answers.tasks)].sort_index().rename_axis("task")
    if isinstance(gold, pd.Series):
        gold = gold.rename("gold")
    else:
        gold = gold[answers.labels].astype(int).rename_axis(columns=None)
    return CrowdData(name, replace(answers, workers=aliases), gold)


def _sonyc() -> CrowdData:
    table = pd.read_csv(fetch("sonyc/annotations.csv"), low_memory=False)
    table = table.rename(columns={"audio_filename": "task", "annotator_id": "worker"})
    table = table.set_index(["task", "worker"])
    # This release's coarse column for machinery is wrong, so it is rebuilt from the fine ones.
    table["2_machinery-impact_presence"] = table.filter(regex=r"^2-.*_presence$").max(axis=1)
    coarse = table.filter(regex=r"^\d_.*_presence$").astype(int)
    coarse = coarse.rename(columns=lambda column: column.split("_")[1])
    # Volunteers have positive ids, the agreed truth has id 0, and the SONYC team negative ids.
    volunteers = coarse[coarse.index.get_level_values("worker") > 0].reset_index()
    rows = volunteers.melt(["task", "worker"], var_name="label", value_name="answer")
    return _crowd("sonyc", rows, coarse.xs(0, level="worker"))


def _affect() -> CrowdData:
    with tarfile.open(fetch("affect/all_collected_data.tgz")) as archive:
        scores = pd.concat(
            pd.read_csv(archive.extractfile(f"{label}.standardized.tsv"), sep="\t").assign(
                label=label
            )
            for label in EMOTIONS
        )
    scores = scores.rename(columns={"orig_id": "task", "!amt_worker_ids": "worker"})
    present = (scores["response"] >= EMOTION_PRESENT).astype(int)
    rows = scores[["task", "worker", "label"]].assign(answer=present)
    gold = scores.pivot_table(index="task", columns="label", values="gold") >= EMOTION_PRESENT
    crowd = _crowd("affect", rows, gold)
    texts = pd.read_csv(fetch("affect/affect.tsv"), sep="\t", index_col=0, quoting=csv.QUOTE_NONE)
    return replace(crowd, texts=texts["headline"].loc[crowd.answers.tasks].rename_axis("task"))


def _music() -> CrowdData:
    columns = {"WorkerID": "worker", "Input.song": "task", "Answer.pred_label": "label"}
    rows = pd.read_csv(fetch("music/mturk_answers.csv"), usecols=list(columns))
    train = pd.read_csv(fetch("music/music_genre_gold.csv"), index_col="id")
    test = pd.read_csv(fetch("music/music_genre_test.csv"), index_col="id")
    crowd = _crowd("music", rows.rename(columns=columns), train["class"])
    return replace(
        crowd,
        features=train.drop(columns="class").loc[crowd.answers.tasks].to_numpy(dtype=float),
        test_features=test.drop(columns="class").to_numpy(dtype=float),
        test_gold=test["class"].rename("gold").rename_axis("task"),
    )
