"""What a round of the default cycle costs, what text features cost, and how labels add to a fit.

Round. Ten rounds of 100 answers on each single-label crowd of the race that needs no encoder, with
no scoring. The peer is ActiveLab with no tuning. Both keep what they have worked out about the
features from round to round, which a new `macbook suggest` process does not.

Texts. The 3000 texts of `news`. The peer is scikit-learn's TF-IDF and truncated SVD of the same
n-grams.

Labels. A learner is fitted to 2000 generated tasks with 5 labels, and with 50. Three simulated
workers answer every label of 500 tasks.
"""

import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from rivals.activelab import UNTUNED
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from macbook.answers import Answers
from macbook.crowds import simulate_crowd
from macbook.datasets import load_crowd, make_multilabel, text_features
from macbook.experiments import follow_run
from macbook.experiments.loop import ask
from macbook.models import Learner
from macbook.studies import save_benchmark
from macbook.studies.race import trial_of


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def ten_rounds(method: Any, trial: Any, settings: Any) -> None:
    deque(follow_run(method, trial, settings), maxlen=0)


def fit_seconds(n_labels: int) -> float:
    data = make_multilabel(2000, n_features=50, n_labels=n_labels, random_state=n_labels)
    crowd = simulate_crowd(data.features, data.labels, "missers", random_state=0)
    names = Answers.empty(2000, 3, labels=n_labels)
    answers = ask(crowd, names, *np.indices((500, n_labels, 3)).reshape(3, -1))
    return seconds(Learner().fit, data.features, answers)


def rows() -> Iterator[tuple[str, float, str, str]]:
    for case in ("news, TF-IDF", "labelme", "music"):
        timed = partial(seconds, ten_rounds)
        ours, theirs = (timed(method, *trial_of(case, 0)) for method in ("default", UNTUNED))
        yield f"A round on {case}", ours / 10, "CPU s", ""
        yield f"A round on {case}, over ActiveLab's", ours / theirs, "ratio", "at most 1"
    texts = load_crowd("news").texts
    ngrams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    peer = make_pipeline(ngrams, TruncatedSVD(200, random_state=0))
    ours, theirs = seconds(text_features, texts), seconds(peer.fit_transform, texts)
    yield "Features of 3000 texts", ours, "CPU s", ""
    yield "Features of 3000 texts, over scikit-learn's", ours / theirs, "ratio", "at most 0.33"
    yield "Cost of ten times the labels", fit_seconds(50) / fit_seconds(5), "times", "at most 10"


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        save_benchmark("round", list(rows()), peers=("cleanlab",))
