"""Public recordings of real crowds."""

from __future__ import annotations

import csv
import tarfile
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file

from macbook.answers import Answers
from macbook.datasets.cache import fetch
from macbook.datasets.containers import CrowdData
from macbook.errors import InputError

SINGLE_LABEL_CROWDS = (
    *("cf", "ms", "sp", "zencrowd", "product", "bluebird", "dog", "rte", "web"),
    *("cf_amt", "sp_amt", "zencrowd_all", "zencrowd_in", "trec", "relevance", "posent", "face"),
    *("adult", "fact", "labelme", "temp"),
)
"""The 21 public crowds that give each task one class."""

QUIZZES = tuple(
    f"quiz_{topic}"
    for topic in ("chinese", "english", "itmanage", "medicine", "pokemon", "science")
)
"""Six small crowds in which a few experts face a majority that guesses."""

MULTI_LABEL_CROWDS = ("sonyc", "affect")
"""The public crowds that answer yes or no for each label."""

CROWDS = (*SINGLE_LABEL_CROWDS, *QUIZZES, *MULTI_LABEL_CROWDS, "music", "brighter", "news")
# Crowds that share tasks or workers, and so are no independent test of a method.
_FAMILIES = {
    **{"cf_amt": "cf", "sp_amt": "sp", "relevance": "trec", "music": "ms"},
    **dict.fromkeys(["zencrowd_all", "zencrowd_in"], "zencrowd"),
    **dict.fromkeys(QUIZZES, "quiz"),
}
VISUAL_WORDS = 200
EMOTIONS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
EMOTION_PRESENT = 25
NEWS_TOPICS = {1: "world", 2: "sports", 3: "business", 4: "science"}


def load_crowd(name: str) -> CrowdData:
    """A public crowd's answers and gold labels, downloaded on first use.

    Workers are renamed ``w001``, ``w002``, ... Exact repeats of a row are dropped. Where a worker
    answered a task in two ways, those rows are left out, except that ``zencrowd`` keeps both.

    Parameters
    ----------
    name : str
        One of ``SINGLE_LABEL_CROWDS``, ``QUIZZES`` or ``MULTI_LABEL_CROWDS``; ``"music"``, which
        is the ``ms`` crowd with audio features and test clips; or ``"brighter"`` or ``"news"``,
        which have texts, and whose gold is only the verdict of their own annotators.
    """
    if name not in CROWDS:
        raise InputError(f"There is no crowd named {name!r}; choose from {', '.join(CROWDS)}.")
    if name in ("cf", "ms", "sp"):
        columns = ["worker", "task", "label", "gold"]
        rows = pd.read_csv(fetch(f"{name}/{name.upper()}.csv"), names=columns, usecols=range(4))
        return named_crowd(name, rows, rows.groupby("task")["gold"].first())
    if name in QUIZZES:
        return _quiz(name)
    own = {"sonyc": _sonyc, "affect": _affect, "music": _music, "labelme": _labelme, "temp": _temp}
    own |= {"brighter": _brighter, "news": _news}
    if name in own:
        return own[name]()
    rows = pd.read_csv(fetch(f"{name}/label.csv")).rename(columns={"item": "task"})
    return named_crowd(name, rows, pd.read_csv(fetch(f"{name}/truth.csv"), index_col=0)["truth"])


def named_crowd(
    name: str, rows: pd.DataFrame, gold: pd.Series | pd.DataFrame, *, ratings: bool = False
) -> CrowdData:
    """A crowd from its rows, with the workers renamed."""
    rows = rows.drop_duplicates()
    if name != "zencrowd":
        question = ["task", "worker", *["label"] * ("answer" in rows)]
        rows = rows.drop_duplicates(question, keep=False)
    answers = Answers.from_frame(rows, ratings=ratings)
    aliases = pd.Index([f"w{number + 1:03d}" for number in range(answers.n_workers)])
    gold = gold[gold.index.isin(answers.tasks)].sort_index().rename_axis("task")
    if isinstance(gold, pd.Series):
        gold = gold.rename("gold")
    else:
        gold = gold[answers.labels].astype(int).rename_axis(columns=None)
    # Any features will be in the order of the tasks.
    answers = replace(answers, workers=aliases).reindex(tasks=answers.tasks)
    return CrowdData(name, answers, gold, family=_FAMILIES.get(name))


def _quiz(name: str) -> CrowdData:
    wide = pd.read_csv(fetch(f"{name}/answer.csv"), index_col=0).rename_axis("task")
    rows = wide.reset_index().melt("task", var_name="worker", value_name="label").dropna()
    crowd = named_crowd(name, rows, pd.read_csv(fetch(f"{name}/truth.csv"), index_col=0)["truth"])
    questions = pd.read_csv(fetch(f"{name}/quiz.csv"), index_col=0, dtype=str).drop(columns="truth")
    texts = questions.pop("question").str.strip()
    for letter, choices in questions.items():
        texts += (f"\n{letter}. " + choices.str.strip()).fillna("")
    # The questions are in the order of the answers, but one quiz numbers them differently.
    return replace(crowd, texts=texts.set_axis(wide.index))


def _labelme() -> CrowdData:
    def read(name: str) -> np.ndarray:
        return np.loadtxt(fetch(f"labelme/{name}.txt"), dtype=int)

    def word_counts(part: str) -> np.ndarray:
        # Each line is in the form of SVMlight, with the number of its entries in place of a class.
        path = fetch(f"labelme/data_{part}.txt")
        return load_svmlight_file(path, n_features=VISUAL_WORDS, zero_based=False)[0].toarray()

    wide, truth = read("answers"), read("labels_train")
    names = fetch("labelme/labels_train_names.txt").read_text(encoding="utf-8").split()
    scene = dict(zip(truth, names, strict=True))
    task, worker = np.nonzero(wide >= 0)
    rows = pd.DataFrame({"task": task, "worker": worker, "label": wide[task, worker]})
    crowd = named_crowd("labelme", rows.replace({"label": scene}), pd.Series(names))
    return replace(
        crowd,
        features=word_counts("train")[crowd.answers.tasks],
        test_features=word_counts("test"),
        test_gold=pd.Series(read("labels_test"), name="gold").map(scene).rename_axis("task"),
    )


def snow_job(part: str) -> pd.DataFrame:
    """One of Snow and others' jobs: ``task, worker, response, gold``."""
    with tarfile.open(fetch("affect/all_collected_data.tgz")) as archive:
        rows = pd.read_csv(archive.extractfile(f"{part}.standardized.tsv"), sep="\t")
    return rows.rename(columns={"orig_id": "task", "!amt_worker_ids": "worker"})


def _temp() -> CrowdData:
    rows = snow_job("temp").rename(columns={"response": "label"})
    return named_crowd(
        "temp", rows[["task", "worker", "label"]], rows.groupby("task")["gold"].first()
    )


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
    return named_crowd("sonyc", rows, coarse.xs(0, level="worker"))


def _affect() -> CrowdData:
    scores = pd.concat(snow_job(label).assign(label=label) for label in EMOTIONS)
    present = (scores["response"] >= EMOTION_PRESENT).astype(int)
    rows = scores[["task", "worker", "label"]].assign(answer=present)
    gold = scores.pivot_table(index="task", columns="label", values="gold") >= EMOTION_PRESENT
    crowd = named_crowd("affect", rows, gold)
    texts = pd.read_csv(fetch("affect/affect.tsv"), sep="\t", index_col=0, quoting=csv.QUOTE_NONE)
    return replace(crowd, texts=texts["headline"].loc[crowd.answers.tasks].rename_axis("task"))


def brighter_ratings() -> tuple[pd.DataFrame, pd.Series]:
    """``task, label, worker, answer``, with ratings from 0 to 3, and each task's text."""
    table = pd.read_csv(fetch("brighter/ron_individuals.csv")).rename(columns={"emotion": "label"})
    table["task"], texts = pd.factorize(table.pop("text"))
    rows = table.melt(["task", "label"], var_name="worker", value_name="answer").dropna()
    return rows.astype({"answer": int}), pd.Series(texts).rename_axis("task")


def _brighter() -> CrowdData:
    rows, texts = brighter_ratings()
    rows["answer"] = (rows["answer"] > 0).astype(int)
    gold = rows.pivot_table(index="task", columns="label", values="answer") >= 0.5
    return replace(named_crowd("brighter", rows, gold), texts=texts)


def _news() -> CrowdData:
    sheets = [
        pd.read_excel(fetch(f"news/AG_Upwork_{person}.xlsx"), usecols=[0, 1, 2], index_col=0)
        for person in range(1, 11)
    ]
    wide = pd.concat([sheet.iloc[:, 1] for sheet in sheets], axis=1, ignore_index=True)
    rows = wide.rename_axis(index="task", columns="worker").stack().rename("label").reset_index()
    # Any other number is a question that the person declined, or a slip of the finger.
    rows["label"] = rows["label"].map(NEWS_TOPICS)
    declined, rows = rows.loc[rows["label"].isna(), ["task", "worker"]], rows.dropna()

    # The gold is the plurality. A tie goes to the side whose members agree more with the others.
    allies = rows.groupby(["task", "label"])["worker"].transform("size")
    rows["standing"] = allies.groupby(rows["worker"]).transform("mean")
    votes = rows.groupby(["task", "label"])["standing"].agg(["size", "sum"])
    gold = votes.sort_values(["size", "sum"]).reset_index().groupby("task")["label"].last()
    crowd = named_crowd("news", rows.drop(columns="standing"), gold)
    texts = sheets[0]["Description"].loc[crowd.answers.tasks]
    declined = declined[declined["task"].isin(crowd.answers.tasks)]
    declined = declined.assign(worker=crowd.answers.workers[declined["worker"]])
    return replace(crowd, texts=texts.rename("text").rename_axis("task"), declined=declined)


def _music() -> CrowdData:
    columns = {"WorkerID": "worker", "Input.song": "task", "Answer.pred_label": "label"}
    rows = pd.read_csv(fetch("music/mturk_answers.csv"), usecols=list(columns))
    train = pd.read_csv(fetch("music/music_genre_gold.csv"), index_col="id")
    test = pd.read_csv(fetch("music/music_genre_test.csv"), index_col="id")
    crowd = named_crowd("music", rows.rename(columns=columns), train["class"])
    return replace(
        crowd,
        features=train.drop(columns="class").loc[crowd.answers.tasks].to_numpy(dtype=float),
        test_features=test.drop(columns="class").to_numpy(dtype=float),
        test_gold=test["class"].rename("gold").rename_axis("task"),
    )
