"""People beside a machine on ``news``: a language model that is free, and answers that are not.

The machine's probabilities are the stored table ``news_model_labels``, which is model-labelled.
"""

import warnings
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from macbook.arrays import Floats
from macbook.errors import InputWarning
from macbook.experiments import METHODS, Settings, Trial, learning_curve, recorded_trial
from macbook.experiments.cycle import CampaignModel
from macbook.experiments.loop import ask
from macbook.studies.race import crowd_of
from macbook.studies.registry import Study, on_grid
from macbook.studies.tables import load_table

SETTINGS = Settings(queries=500, every=100, initial_share=0)
MACHINES = ("language model", "language model, miscalibrated", "naive Bayes")
N_SEEDS = 10
NAIVE_BAYES_TEXTS = 100

_news = partial(crowd_of, "news, TF-IDF")


def probabilities(machine: str, trial: Trial) -> Floats:
    """What a machine says of the trial's tasks, shape (n_tasks, n_classes)."""
    crowd = _news()
    tasks = crowd.answers.tasks[trial.rows]
    if machine == "naive Bayes":
        # A weak machine, which learns from a few texts outside the pool.
        others = crowd.answers.tasks.drop(tasks).to_series()
        seen = others.sample(NAIVE_BAYES_TEXTS, random_state=trial.repeat)
        model = make_pipeline(CountVectorizer(stop_words="english"), MultinomialNB())
        texts: Any = crowd.texts
        return model.fit(texts[seen], crowd.gold[seen]).predict_proba(texts[tasks])
    given = load_table("news_model_labels").set_index("task").loc[tasks, crowd.answers.classes]
    if machine == "language model":
        return given.to_numpy()
    # Far too sure, fond of the first class, and rounded as a chat model rounds.
    logits = 4 * (np.log(given.to_numpy()) + 2 * (np.arange(given.shape[1]) == 0))
    return softmax(logits, axis=1).round(2)


def _cycle(trial: Trial, settings: Settings, **given: Any) -> pd.DataFrame:
    method = replace(METHODS["default"], model=lambda settings: CampaignModel(settings, **given))
    curve = learning_curve(method, trial, settings)
    return curve[["queries", "labels_accuracy", "accuracy"]]


def _as_worker(said: Floats, trial: Trial, settings: Settings) -> pd.DataFrame:
    """The cycle, with the machine's choices among the answers as those of one more worker."""
    crowd: Any = trial.crowd
    task, machine = np.arange(len(said)), trial.answers.n_workers
    answers = replace(trial.answers, workers=pd.RangeIndex(machine + 1)).with_rows(
        task=task, worker=0 * task + machine, label=0 * task, value=said.argmax(axis=1)
    )
    people = SimpleNamespace(available=None, answer=crowd.answer)
    return _cycle(replace(trial, answers=answers, crowd=people), settings)


def _least_sure(said: Floats, trial: Trial, settings: Settings, n_votes: int) -> pd.DataFrame:
    """Random people's majority replaces the machine's choice, on its least sure tasks first."""
    rng = np.random.default_rng(trial.repeat)
    order = np.lexsort((rng.random(len(said)), said.max(axis=1)))
    workers = rng.random((len(said), trial.answers.n_workers)).argsort(axis=1)[:, :n_votes]
    task, worker, rows = order.repeat(n_votes), workers.ravel(), []
    for n in range(0, settings.queries + 1, settings.every):
        votes = ask(trial.crowd, trial.answers, task[:n], 0 * task[:n], worker[:n]).counts()[:, 0]
        # The machine has less than one vote, so it settles ties and unanswered tasks.
        chosen = (votes + said / 2).argmax(axis=1)
        rows.append({"queries": n, "labels_accuracy": np.mean(chosen == trial.truth[:, 0])})
    return pd.DataFrame(rows)


def _plans(machine: str | None, repeat: int, settings: Settings = SETTINGS) -> pd.DataFrame:
    """Each way to use a machine. Its own accuracy is that of the last two before any answer."""
    trial = recorded_trial(_news(), settings, repeat)
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        if machine is None:
            curves = {"people alone": _cycle(trial, settings)}
        else:
            said = probabilities(machine, trial)
            table = pd.DataFrame(said).rename_axis("task").reset_index()
            curves = {
                "default, with probabilities": _cycle(trial, settings, predictions=table),
                "default, with hard answers": _as_worker(said, trial, settings),
                "one person on the least sure": _least_sure(said, trial, settings, 1),
                "three people on the least sure": _least_sure(said, trial, settings, 3),
            }
    table = pd.concat(curves, names=["plan"]).reset_index("plan")
    return table.assign(machine=machine or "none", repeat=repeat)


STUDIES = (
    Study(
        "budget_machine",
        on_grid(_plans, (None, *MACHINES), range(N_SEEDS)),
        partial(_plans, MACHINES[0], 0, replace(SETTINGS, queries=0)),
        keys=("machine", "plan", "repeat", "queries"),
        tolerance={"labels_accuracy": 0.01},
    ),
)
