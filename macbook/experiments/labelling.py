"""Active labelling: buy answers for a fixed set of tasks, and watch the merged labels improve."""

from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from macbook.aggregation import Aggregator
from macbook.answers import Answers
from macbook.crowds import Crowd
from macbook.errors import InputError
from macbook.experiments.loop import ask, ask_and_learn, pool_of
from macbook.metrics import score_posterior
from macbook.selection import (
    Selector,
    StagedSelector,
    most_expert_worker,
    random_questions,
    random_worker,
    uncertain_questions,
)

LABELLING_SELECTORS: dict[str, Selector[Any]] = {
    "random task, random worker": StagedSelector(random_questions, random_worker),
    "random task, best worker": StagedSelector(random_questions, most_expert_worker),
    "uncertain task, random worker": StagedSelector(uncertain_questions, random_worker),
    "uncertain task, best worker": StagedSelector(uncertain_questions, most_expert_worker),
}
"""The four ways to choose in the program of Community BCC's authors."""


def labelling_curve(
    aggregator: Aggregator,
    selector: str | Selector,
    crowd: Crowd,
    names: Answers,
    truth: Any,
    *,
    budget: int,
    every: int = 50,
    batch_size: int = 1,
    random_state: int | None = None,
) -> pd.DataFrame:
    """Give every question one answer from a random worker, then let ``selector`` buy the rest.

    Parameters
    ----------
    aggregator
        A copy of it is fitted, and updated after every ``batch_size`` answers.
    selector
        A selector, or a name in ``LABELLING_SELECTORS``.
    crowd
        Who answers: a recorded crowd replayed, or a simulated one. The run gets its own copy.
    names
        Names the tasks, workers and classes. Its rows are not used.
    truth
        Gold labels, as in :meth:`macbook.Answers.encode_gold`. They serve only for scoring.
    budget
        How many answers to buy in all, the first ones included. The crowd may run out sooner.
    random_state
        Runs with the same seed start from the same first answers, so their scores can be paired.

    Returns
    -------
    DataFrame
        A row after the first answers, and after each ``every`` more: ``answers``, the scores of
        :func:`macbook.metrics.score_posterior`, and ``estimated_error``, which is the
        share of wrong labels that the model itself expects.

    Examples
    --------
    >>> from macbook.aggregation import BCC
    >>> from macbook.crowds.planted import plant_communities
    >>> from macbook.experiments import labelling_curve
    >>> crowd = plant_communities(1, n_workers=10, n_tasks=40)
    >>> rule = "uncertain task, best worker"
    >>> curve = labelling_curve(
    ...     BCC(), rule, crowd, crowd.answers, crowd.gold, budget=80, every=20, batch_size=10
    ... )
    >>> curve["answers"].tolist()
    [40, 60, 80]
    """
    if isinstance(selector, str):
        if selector not in LABELLING_SELECTORS:
            choices = "; ".join(LABELLING_SELECTORS)
            raise InputError(f"There is no selector {selector!r}; choose from: {choices}.")
        selector = LABELLING_SELECTORS[selector]
    rng, crowd = np.random.default_rng(random_state), deepcopy(crowd)
    first = _one_answer_each(crowd, names.take(slice(0)), rng)
    if budget < len(first):
        raise InputError(f"The budget must cover one answer for each question: {len(first)}.")
    model = clone(aggregator).fit(first)
    run = ask_and_learn(
        model,
        selector,
        crowd,
        first,
        queries=budget - len(first),
        every=every,
        batch_size=batch_size,
        random_state=rng,
    )
    return pd.DataFrame(
        {
            "answers": len(first) + len(bought),
            **score_posterior(model.posterior_, first, truth),
            "estimated_error": 1 - model.beliefs_.confidence.mean(),
        }
        for bought in run
    )


def _one_answer_each(crowd: Crowd, empty: Answers, rng: np.random.Generator) -> Answers:
    pool = pool_of(crowd, empty)
    task, label = np.nonzero(pool.remaining)
    choices = map(pool.open_workers, task.tolist(), label.tolist())
    worker = np.array([rng.choice(workers) for workers in choices], dtype=np.intp)
    return ask(crowd, empty, task, label, worker)
