"""What one select-and-update step of MAC costs, beside refitting with a peer.

MAC buys 4000 answers on Scene, and its next 300 single steps are timed. The peers are fitted to
4000 random answers from the same crowd, plus the initial set: liblinear (C = 1000) from cold on
each label's answers, taking the mean over labels, and scikit-activeml's
AnnotatorLogisticRegression on all six labels, which is what a refit of its model takes. Times are
CPU times on one thread; steps and liblinear fits alternate, so that a busy machine slows both.
"""

import time
import warnings
from dataclasses import replace

import numpy as np
from skactiveml.classifier.multiannotator import AnnotatorLogisticRegression
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from macbook.answers import Answers
from macbook.datasets import load_dataset
from macbook.experiments import METHODS, Settings, Trial, ask_and_learn, follow_run, make_trial
from macbook.studies import save_benchmark

SETTINGS = Settings(queries=4000, every=4000)
STEPS_PER_LABEL = 50


def liblinear_seconds(trial: Trial, answers: Answers, label: int) -> float:
    given = answers.for_label(label)
    start = time.process_time()
    peer = LogisticRegression(solver="liblinear", C=1000, random_state=0)
    peer.fit(trial.features[given.task], given.value)
    return time.process_time() - start


def activeml_seconds(trial: Trial, answers: Answers) -> float:
    start = time.process_time()
    for label in range(answers.n_labels):
        given = answers.for_label(label)
        table = np.full((given.n_tasks, given.n_workers), np.nan)
        table[given.task, given.worker] = given.value
        seen = np.unique(given.task)
        peer = AnnotatorLogisticRegression(classes=[0, 1], weights_prior=1, random_state=0)
        with warnings.catch_warnings(action="ignore"):
            peer.fit(trial.features[seen], table[seen])
    return time.process_time() - start


def step_and_liblinear_seconds(trial: Trial, answers: Answers, alpha: float) -> tuple[float, float]:
    settings = replace(SETTINGS, alpha=alpha)
    *_, (model, _) = follow_run("MAC", trial, settings)
    n_steps = STEPS_PER_LABEL * answers.n_labels
    run = ask_and_learn(
        model,
        METHODS["MAC"].selector(settings),
        trial.crowd,
        model.answers_,
        trial.gold,
        queries=n_steps,
        every=STEPS_PER_LABEL,
        random_state=0,
    )
    next(run)
    ours = theirs = 0.0
    for label in range(answers.n_labels):
        start = time.process_time()
        next(run)
        ours += time.process_time() - start
        theirs += liblinear_seconds(trial, answers, label)
    return ours / n_steps, theirs / answers.n_labels


def main() -> None:
    trial = make_trial(load_dataset("scene"), SETTINGS)
    *_, (voter, _) = follow_run("MV+RD", trial, SETTINGS)
    step, liblinear = step_and_liblinear_seconds(trial, voter.answers_, alpha=1e-3)
    smooth_step, _ = step_and_liblinear_seconds(trial, voter.answers_, alpha=1.0)
    activeml = activeml_seconds(trial, voter.answers_)
    rows = [
        ("One MAC step at λ = 0.001", 1e3 * step, "ms", ""),
        ("One cold liblinear fit of one label", 1e3 * liblinear, "ms", ""),
        ("Steps for the cost of that fit", liblinear / step, "times", "at least 70"),
        ("One MAC step at λ = 1", 1e3 * smooth_step, "ms", ""),
        ("One refit of AnnotatorLogisticRegression", activeml, "s", ""),
        ("Steps for the cost of that refit", activeml / smooth_step, "times", "at least 500"),
    ]
    save_benchmark("mac_step", rows, peers=("scikit-activeml",))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
