"""Groups of workers who see the tasks differently, as opposed to workers who are careless."""

import warnings
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from macbook.aggregation import CommunityBCC
from macbook.aggregation.dependence import find_dependence, standardised
from macbook.aggregation.ordinal.alike_raters import MOST_OVERLAP
from macbook.aggregation.worker_groups import encode_groups
from macbook.answers import Answers
from macbook.arrays import Floats, Ints, totals
from macbook.io import read_answers

LEAST_CONSISTENT = 0.2
"""Members who agree less than this among themselves share no view."""

_FEWEST = 30
_STANDARD_ERRORS = 3
# The search looks at the busiest workers, on a sample of questions, so that it is always quick.
_MOST_WORKERS, _MOST_ANSWERS, _MOST_CLASSES = 60, 8000, 12


class Overlap(NamedTuple):
    """Equation (12.11), with its standard error, and the agreement within each of the two groups.

    It is 1 if two groups differ only in how careful they are, and NaN if it cannot be measured.
    """

    value: float
    error: float
    within_first: float
    within_second: float

    def is_below(self, limit: float) -> bool:
        """Whether the groups each share a view, and surely overlap less than ``limit``."""
        is_consistent = min(self.within_first, self.within_second) >= LEAST_CONSISTENT
        return bool(is_consistent and self.value + _STANDARD_ERRORS * self.error < limit)


def find_groups(answers: Any, *, scores: Floats | None = None, random_state: int = 0) -> pd.Series:
    """The groups of workers who agree among themselves far better than with each other.

    Community BCC proposes communities. Those that differ only in care are joined or left out.

    Parameters
    ----------
    answers
        Anything that :func:`macbook.io.read_answers` takes.
    scores : array (n_classes,), optional
        Where each class lies, if they form a scale. Leniency alone then makes no group.

    Returns
    -------
    Series
        By worker, ``"group 1"``, ``"group 2"`` and so on. It is empty for most crowds, and never
        lists the careless, or any but the 60 busiest workers, who need 30 answers each.
    """
    answers = read_answers(answers)
    sample = _busy_sample(answers, np.random.default_rng(random_state))
    groups: list[Ints] = []
    if sample.n_workers >= 4 and answers.n_classes > 1:
        codes = answers.workers.get_indexer(sample.workers)
        communities = [codes[members] for members in _communities(sample, scores, random_state)]
        groups = _distinct(answers, communities, scores)
    names = {
        worker: f"group {number}"
        for number, members in enumerate(sorted(groups, key=min), start=1)
        for worker in answers.workers[np.sort(members)]
    }
    return pd.Series(names, dtype=object, name="group").rename_axis("worker")


def compare_groups(answers: Any, groups: Any, *, scores: Floats | None = None) -> pd.DataFrame:
    """For each two ``groups``, a mapping from worker to group, whether they differ systematically.

    The columns are ``first, second``, the agreement beyond chance ``within_first`` and
    ``within_second``, their ``overlap`` by Equation (12.11) with its ``error``, and ``differ``.
    """
    answers = read_answers(answers)
    codes, names = encode_groups(groups, answers.workers)
    rows = []
    for first, second in combinations(range(len(names)), 2):
        found = overlap(
            answers, np.flatnonzero(codes == first), np.flatnonzero(codes == second), scores
        )
        rows.append((names[first], names[second], *found, found.is_below(MOST_OVERLAP)))
    columns = ["first", "second", "overlap", "error", "within_first", "within_second", "differ"]
    return pd.DataFrame(rows, columns=columns).astype({"differ": bool})


def overlap(answers: Answers, first: Ints, second: Ints, scores: Floats | None = None) -> Overlap:
    """How far the views of two sets of workers overlap, on the questions that both have met."""
    question, size = answers.question, answers.n_tasks * answers.n_labels
    sides = [np.isin(answers.worker, members) for members in (first, second)]
    shared = np.flatnonzero(np.prod([np.bincount(question[s], None, size) for s in sides], axis=0))
    if len(shared) < _FEWEST:
        return Overlap(*[np.nan] * 4)
    (sum_1, square_1, n_1), (sum_2, square_2, n_2) = (
        _by_question(answers.take(side & np.isin(question, shared)), shared, scores)
        for side in sides
    )
    # For each question, the sum of the products of its pairs of answers, and how many there are.
    products = np.array(
        [
            np.vecdot(sum_1, sum_1) - square_1,
            np.vecdot(sum_2, sum_2) - square_2,
            np.vecdot(sum_1, sum_2),
        ]
    )
    pairs = np.array([n_1 * (n_1 - 1), n_2 * (n_2 - 1), n_1 * n_2])
    if np.count_nonzero(pairs, axis=1).min() < _FEWEST:
        return Overlap(*[np.nan] * 4)
    means = products.sum(axis=1) / pairs.sum(axis=1)
    if means[:2].min() <= 0:
        return Overlap(np.nan, np.nan, *means[:2])
    value = means[2] / np.sqrt(means[0] * means[1])
    # The delta method: how far each question pulls the ratio.
    slopes = np.array([-value / 2 / means[0], -value / 2 / means[1], (means[0] * means[1]) ** -0.5])
    pulls = (slopes / pairs.sum(axis=1)) @ (products - means[:, None] * pairs)
    return Overlap(float(value), float(np.sqrt(pulls @ pulls)), *means[:2].tolist())


def _by_question(
    answers: Answers, questions: Ints, scores: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """The sum of each question's standardised answers, the sum of their squares, and their number.

    Without ``scores`` an answer is an indicator vector, minus the group's shares for its label.
    """
    row = np.searchsorted(questions, answers.question)
    n = np.bincount(row).astype(float)
    if scores is not None:
        rating = standardised(
            scores[answers.value], answers.worker * answers.n_labels + answers.label
        )
        return totals(row, rating, 0)[:, None], totals(row, rating**2, 0), n
    counts = answers.counts()
    shares = counts.sum(axis=0) / np.maximum(counts.sum(axis=(0, 2)), 1)[:, None]
    votes, usual = counts.reshape(-1, answers.n_classes)[questions], shares[questions % len(shares)]
    squares = n * (1 + np.vecdot(usual, usual)) - 2 * np.vecdot(votes, usual)
    variance = max(squares.sum() / n.sum(), 1e-12)
    return (votes - n[:, None] * usual) / np.sqrt(variance), squares / variance, n


def _busy_sample(answers: Answers, rng: np.random.Generator) -> Answers:
    """The busiest workers' answers to some of the tasks. Of a set of copies, one is kept."""
    given = np.bincount(answers.worker, minlength=answers.n_workers)
    given[find_dependence(answers).copiers[:, 1]] = 0
    busy = np.argsort(-given, kind="stable")[:_MOST_WORKERS]
    answers = answers.take(np.isin(answers.worker, busy))
    order = rng.permutation(answers.n_tasks)
    sizes = np.bincount(answers.task, minlength=answers.n_tasks)[order]
    kept = np.isin(answers.task, order[sizes.cumsum() <= _MOST_ANSWERS])
    is_busy = (np.bincount(answers.worker[kept], minlength=len(given)) >= _FEWEST) & (given > 0)
    answers = answers.take(kept & is_busy[answers.worker])
    return answers.reindex(
        tasks=answers.tasks[np.unique(answers.task)],
        workers=answers.workers[np.unique(answers.worker)],
    )


def _communities(answers: Answers, scores: Floats | None, seed: int) -> list[Ints]:
    """The members of each community, with all labels pooled and rare classes merged."""
    value = answers.value
    if scores is not None:
        # Low, middling or high for that rater, or the communities would be those of leniency.
        value = np.digitize(standardised(scores[value], answers.worker), [-0.5, 0.5])
    elif answers.n_classes > _MOST_CLASSES:
        value = np.minimum((-np.bincount(value)).argsort().argsort(), _MOST_CLASSES - 1)[value]
    names = Answers.empty(
        answers.n_tasks * answers.n_labels, answers.n_workers, classes=int(value.max()) + 1
    )
    pooled = replace(
        names, task=answers.question, worker=answers.worker, label=0 * value, value=value
    )
    model = CommunityBCC([2, 3, 4], noise_precision=10.0, n_init=2, tol=1e-4, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        community = model.fit(pooled).memberships_.argmax(axis=1)
    return [np.flatnonzero(community == number) for number in np.unique(community)]


def _distinct(answers: Answers, communities: list[Ints], scores: Floats | None) -> list[Ints]:
    """Join the communities that share a view, and keep those that stand apart from another."""
    groups = list(communities)
    while True:
        found = {
            pair: overlap(answers, groups[pair[0]], groups[pair[1]], scores)
            for pair in combinations(range(len(groups)), 2)
        }
        alike = {
            pair: each.value
            for pair, each in found.items()
            if each.is_below(np.inf) and not each.is_below(MOST_OVERLAP)
        }
        if not alike:
            apart = {
                group
                for pair, each in found.items()
                if each.is_below(MOST_OVERLAP)
                for group in pair
            }
            return [groups[group] for group in sorted(apart)]
        first, second = max(alike, key=alike.__getitem__)
        groups[first] = np.append(groups[first], groups.pop(second))
