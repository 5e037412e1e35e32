"""Could a model replace one of the annotators? The test of Calderon, Reichart and Dror."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from macbook import alignment
from macbook.answers import Answers
from macbook.arrays import Floats, Ints
from macbook.errors import InputError
from macbook.io import read_answers
from macbook.quality.intervals import Estimate

FEWEST_QUESTIONS = 30
FALSE_DISCOVERIES = 0.05


class Replacement(NamedTuple):
    """How a candidate compares with each person who was left out in turn.

    Attributes
    ----------
    lead
        Equation (12.12), averaged over the people, with a 95% interval for other tasks of the same
        kind. It is how often the candidate is closer to the others, minus how often the person is.
    advantage
        How often the candidate is at least as close, averaged over the people.
    winning_rate
        The share of the people behind whom the candidate surely falls by less than the margin.
    people : DataFrame
        By worker: ``questions, lead, low, high, advantage``, and whether they are ``replaceable``.
    """

    lead: Estimate
    advantage: float
    winning_rate: float
    people: pd.DataFrame

    @property
    def passes(self) -> bool:
        """Whether it could replace at least half of the people, which is the authors' test."""
        return self.winning_rate >= 0.5


def replacement_test(
    answers: Any,
    candidate: Any,
    *,
    people: Iterable[Any] | None = None,
    scores: Floats | None = None,
    margin: float = 0.1,
) -> Replacement:
    """Leave each person out in turn, and see who is closer to the rest: they or the ``candidate``.

    Parameters
    ----------
    answers
        Anything that :func:`macbook.io.read_answers` takes, with the candidate among the workers.
    candidate
        The name of the worker on trial, such as a language model.
    people
        The annotators; by default all other workers. Leave other models out. A person counts if
        they share 30 questions with the candidate and another person.
    scores : array (n_classes,), optional
        Where each class lies, if they form a scale. Closeness is then by squared distance.
    margin
        How far the candidate may trail, for being cheaper. The authors suggest 0.1 against crowd
        workers, 0.15 against trained annotators and 0.2 against experts.
    """
    answers = read_answers(answers)
    if not 0 <= margin < 1:
        raise InputError(f"The margin must be from 0 to below 1, not {margin}.")
    is_candidate = answers.worker == _codes([candidate], answers)[0]
    is_person = ~is_candidate
    if people is not None:
        is_person &= np.isin(answers.worker, _codes(list(people), answers))
    rows = _comparisons(answers.take(is_person), answers.take(is_candidate), scores)
    rows = rows[rows.groupby("worker")["lead"].transform("size") >= FEWEST_QUESTIONS]
    if rows.empty:
        raise InputError(
            f"No person shares {FEWEST_QUESTIONS} questions with {candidate!r} and another person."
        )

    by_person = rows.groupby("worker")["lead"]
    n, lead = by_person.size(), by_person.mean()
    # One task's comparisons share its answers, so they are added up before they are squared.
    rows["pull"] = (rows["lead"] - by_person.transform("mean")) / by_person.transform("size")
    pulls = rows.groupby(["worker", "task"])["pull"].sum()
    n_tasks = np.maximum(pulls.groupby("worker").size(), 2)
    error = np.sqrt((pulls**2).groupby("worker").sum() * n_tasks / (n_tasks - 1)) + 1e-12
    p_values = stats.t.sf((lead + margin) / error, n_tasks - 1)
    half = stats.t.ppf(0.975, n_tasks - 1) * error
    table = pd.DataFrame({"questions": n, "lead": lead, "low": lead - half, "high": lead + half})
    table["advantage"] = (rows["lead"] >= 0).groupby(rows["worker"]).mean()
    table["replaceable"] = stats.false_discovery_control(p_values, method="by") <= FALSE_DISCOVERIES
    spread = 1.96 * np.linalg.norm(pulls.groupby("task").sum()) / len(table)
    return Replacement(
        Estimate(*(lead.mean() + np.array([0, -spread, spread])).tolist()),
        float(table["advantage"].mean()),
        float(table["replaceable"].mean()),
        table.set_axis(answers.workers[table.index].rename("worker")),
    )


def _codes(names: list[Any], answers: Answers) -> Ints:
    codes = alignment.positions(answers.workers, pd.Index(names))
    if (codes < 0).any():
        raise InputError(f"The answers have no worker {names[codes.argmin()]!r}.")
    return codes


def _comparisons(people: Answers, candidate: Answers, scores: Floats | None) -> pd.DataFrame:
    """For each person's answer: +1 if the candidate is closer to the others, -1 if they are."""
    question = people.question
    said = np.full(people.n_tasks * people.n_labels, -1)
    said[candidate.question] = candidate.value
    own, rival, n_others = people.value, said[question], np.bincount(question)[question] - 1
    if scores is None:
        votes = people.counts().reshape(-1, people.n_classes)
        lead = (votes[question, rival] - (rival == own)) - (votes[question, own] - 1.0)
    else:
        # Whoever is nearer to the others' mean has the smaller mean squared distance to them.
        others = (np.bincount(question, scores[own])[question] - scores[own]) / n_others.clip(1)
        lead = np.round(np.abs(scores[own] - others) - np.abs(scores[rival] - others), 9)
    rows = pd.DataFrame({"worker": people.worker, "task": people.task, "lead": np.sign(lead)})
    return rows[(rival >= 0) & (n_others > 0)]
