"""One ask-answer-update loop, the methods that run in it, grids of runs, and statistics."""

from macbook.experiments.benchmark import benchmark, summarize_benchmark
from macbook.experiments.grid import compare, compare_references, run_grid
from macbook.experiments.labelling import LABELLING_SELECTORS, labelling_curve
from macbook.experiments.loop import ask_and_learn
from macbook.experiments.methods import METHODS, PAPER_METHODS, Method
from macbook.experiments.replay import recorded_trial
from macbook.experiments.run import clean_label_scores, follow_run, learning_curve
from macbook.experiments.settings import Settings
from macbook.experiments.statistics import (
    Interval,
    answers_to_match,
    paired_interval,
    paired_leads,
    summarize_curves,
)
from macbook.experiments.trial import Trial, make_trial
from macbook.metrics import f1_scores

__all__ = [
    "LABELLING_SELECTORS",
    "METHODS",
    "PAPER_METHODS",
    "Interval",
    "Method",
    "Settings",
    "Trial",
    "answers_to_match",
    "ask_and_learn",
    "benchmark",
    "clean_label_scores",
    "compare",
    "compare_references",
    "f1_scores",
    "follow_run",
    "labelling_curve",
    "learning_curve",
    "make_trial",
    "paired_interval",
    "paired_leads",
    "recorded_trial",
    "run_grid",
    "summarize_benchmark",
    "summarize_curves",
]
