"""The labelling cycle against simulated crowds."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from macbook.campaign import Campaign
from macbook.crowds.rehearsal import WORKERS, rehearse
from macbook.studies.registry import Study, on_grid

ROUNDS = 10
ANSWERS_PER_QUESTION = 3
N_SEEDS = 10


class Job(NamedTuple):
    """A kind of labelling job. The platform, not the campaign, picks an ``open_worker``."""

    multilabel: bool
    alike: bool = False
    features: bool = False
    open_worker: bool = False


_VARIANTS = {
    "mixed crowd": {},
    "with features": {"features": True},
    "workers alike": {"alike": True},
    "worker left open": {"open_worker": True},
}
JOBS = {
    (work, variant): Job(work == "multi-label", **settings)
    for work in ("single-label", "multi-label")
    for variant, settings in _VARIANTS.items()
}


def play(job: Job, seed: int) -> pd.DataFrame:
    """The true and estimated error after each round, and for random questions at the end.

    There are 300 questions: 300 tasks with one class, or 75 tasks with four labels.
    """
    world = rehearse(
        75 if job.multilabel else 300, multilabel=job.multilabel, alike=job.alike, seed=seed
    )
    inputs: dict[str, Any] = world.names | ({"features": world.features} if job.features else {})
    budget = ANSWERS_PER_QUESTION * world.truth.size
    rng = np.random.default_rng(seed)

    rows = []

    def score(questions: str, answers: pd.DataFrame) -> Campaign:
        campaign = Campaign(answers, random_state=seed, **inputs)
        error, estimate = world.error(campaign.labels_table()), campaign.outlook().error
        rows.append((seed, questions, len(campaign.answers), error, estimate))
        return campaign

    batches: list[pd.DataFrame] = []
    campaign = Campaign(random_state=seed, **inputs)
    for _ in range(ROUNDS):
        batch = campaign.suggest(budget // ROUNDS, open_worker=job.open_worker)
        batches.append(world.fill(_assign(batch, batches, rng) if job.open_worker else batch))
        campaign = score("suggested", pd.concat(batches))
    score("random", world.fill(world.random_questions(seed).head(budget)))
    score("even", world.fill(world.random_questions(seed, evenly=True).head(budget)))
    return pd.DataFrame(rows, columns=["seed", "questions", "answers", "error", "estimated_error"])


def _assign(
    batch: pd.DataFrame, earlier: list[pd.DataFrame], rng: np.random.Generator
) -> pd.DataFrame:
    """Play the platform: give each question to a random worker who has not had it."""
    question = [column for column in ("task", "label") if column in batch]
    offers = batch[question].merge(pd.DataFrame({"worker": WORKERS}), how="cross")
    if earlier:
        offers = offers.merge(pd.concat(earlier), how="left").query("answer.isna()")
    return offers.sample(frac=1, random_state=rng).drop_duplicates(question)


def _named_play(name: tuple[str, str], seed: int) -> pd.DataFrame:
    table = pd.concat({name: play(JOBS[name], seed)}, names=["work", "job"])
    return table.droplevel(2).reset_index()


STUDIES = (
    Study(
        "campaign_cycle",
        compute=on_grid(_named_play, JOBS, range(N_SEEDS)),
        probe=lambda: _named_play(("single-label", "mixed crowd"), 0).tail(3),
        keys=("work", "job", "seed", "questions", "answers"),
        tolerance={"error": 0.03, "estimated_error": 0.03},
    ),
)
