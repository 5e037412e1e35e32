"""Do CMAC's communities earn their place? A crowd of many workers who each answer little."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from threadpoolctl import threadpool_limits

from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.datasets import load_dataset
from macbook.metrics import micro_f1, nlpd
from macbook.models import CommunityMAC
from macbook.studies.registry import Study, on_grid

N_WORKERS, N_COMMUNITIES, N_TASKS, N_GOLD = 300, 3, 600, 30
ANSWERS_PER_WORKER = (10, 20, 40)
N_SEEDS = 10
VARIANTS = {
    "CMAC": [],
    "no communities": ["communities"],
    "no worker differences": ["worker differences"],
}


def planted_rates(rng: np.random.Generator) -> Floats:
    """Each community's specificity and sensitivity, shape (n_communities, 2).

    They are drawn afresh for each seed, from 0.2 to 1, so that no model can have them typed in. A
    crowd is drawn again if its mean accuracy on either class is under 0.6, as nobody would hire
    it, or if two communities lie within 0.3 on both rates, as they would then be one.
    """
    while True:
        rates = rng.uniform(0.2, 1, (N_COMMUNITIES, 2))
        if rates.mean(axis=0).min() >= 0.6 and pdist(rates, "chebyshev").min() >= 0.3:
            return rates


def planted_scores(per_worker: int, seed: int) -> pd.DataFrame:
    """Each variant's scores, when simulated workers answer random questions on the collages."""
    rng, data = np.random.default_rng([seed, 9]), load_dataset("collages")
    train, test = np.split(rng.permutation(len(data.labels)), [N_TASKS])
    truth = data.labels[train]
    rates = planted_rates(rng)[np.arange(N_WORKERS) % N_COMMUNITIES]
    worker = np.arange(N_WORKERS).repeat(per_worker)
    asked = [rng.choice(truth.size, per_worker, replace=False) for _ in range(N_WORKERS)]
    task, label = np.divmod(np.ravel(asked), truth.shape[1])
    is_right = rng.random(len(task)) < rates[worker, truth[task, label]]
    answers = Answers.empty(N_TASKS, N_WORKERS, labels=truth.shape[1]).with_rows(
        task=task, worker=worker, label=label, value=truth[task, label] == is_right
    )
    gold = np.where(np.arange(N_TASKS)[:, None] < N_GOLD, truth, np.nan)
    rows = []
    for method, parts in VARIANTS.items():
        with threadpool_limits(1):
            model = CommunityMAC(without=parts).fit(data.features[train], answers, gold)
        yes, workers = model.posterior_[N_GOLD:], model.workers_table()
        rows.append(
            {"answers_per_worker": per_worker, "seed": seed, "method": method}
            | {
                "test_f1": model.score(data.features[test], data.labels[test]),
                "pool_f1": micro_f1(yes, truth[N_GOLD:]),
                "pool_nlpd": nlpd(np.c_[1 - yes.ravel(), yes.ravel()], truth[N_GOLD:].ravel()),
                "rate_error": np.abs(workers[["specificity", "sensitivity"]] - rates).mean(
                    axis=None
                ),
            }
        )
    return pd.DataFrame(rows)


STUDIES = (
    Study(
        "cmac_communities",
        on_grid(planted_scores, ANSWERS_PER_WORKER, range(N_SEEDS)),
        lambda: planted_scores(20, 0),
        keys=("answers_per_worker", "seed", "method"),
        tolerance={"pool_f1": 0.01, "rate_error": 0.004},
    ),
)
