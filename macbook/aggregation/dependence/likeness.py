"""How much more alike a group's answers are than the truth alone would make them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from macbook import alignment
from macbook.aggregation.dependence.pairs import FEWEST_ANSWERS
from macbook.answers import Answers
from macbook.arrays import Floats, Ints, totals
from macbook.errors import InputError

ALONE = -1
"""The group of a worker who is in none."""

DIFFERENT = 0.9
"""Two sets of workers see the tasks differently if Equation (12.10) gives less than this."""

LEAST_AGREEMENT = 0.1
"""Outsiders who agree less than this among themselves cannot vouch for anyone."""


class Likeness(NamedTuple):
    """For each group, the agreement beyond chance of three kinds of pair, and how many there are.

    Each array has shape (n_groups, 3): two members, a member and an outsider, and two outsiders.
    """

    agreement: Floats
    pairs: Floats

    @property
    def if_independent(self) -> Floats:
        """Equation (12.6): the members' agreement if they shared nothing but the truth."""
        _, across, outside = self.agreement.T
        # With nobody to compare the outsiders with, they are taken to be as good as the members.
        outside = np.where(self.pairs[:, 2] < FEWEST_ANSWERS, across, outside)
        return np.clip(across**2 / np.maximum(outside, LEAST_AGREEMENT / 2), 0, 1)

    @property
    def correlation(self) -> Floats:
        """Equation (12.7): the correlation of two members' errors, shape (n_groups,)."""
        expected = self.if_independent
        excess = (self.agreement[:, 0] - expected) / np.maximum(1 - expected, 1e-9)
        return np.clip(excess, 0, 1) * (self.pairs[:, :2] >= FEWEST_ANSWERS).all(axis=1)


class Groups(NamedTuple):
    """Each worker's group or ``ALONE`` (n_workers,), and the correlation of each one's errors."""

    group: Ints
    correlation: Floats

    def discount(self, answers: Answers, weight: Floats) -> Floats:
        """Equation (12.8), applied to the ``weight`` (n_answers,) that answers have so far."""
        newcomers = (0, answers.n_workers - len(self.group))
        group = np.pad(self.group, newcomers, constant_values=ALONE)[answers.worker]
        if (group == ALONE).all():
            return weight
        question = answers.label * answers.n_tasks + answers.task
        cell = pd.factorize(question * (len(self.correlation) + 1) + group + 1)[0]
        others = np.maximum(np.bincount(cell, weight)[cell] - 1, 0)
        return weight / (1 + others * np.append(self.correlation, 0)[group])


def group_codes(groups: Any, workers: pd.Index) -> Ints:
    """Each worker's place among :func:`group_names`, or ``ALONE``; shape (n_workers,)."""
    return pd.factorize(_by_worker(groups, workers))[0]


def group_names(groups: Any, workers: pd.Index) -> pd.Index:
    """The names in a mapping or Series from worker to group, in the order of the ``workers``."""
    return pd.Index(pd.factorize(_by_worker(groups, workers))[1], name="group")


def _by_worker(groups: Any, workers: pd.Index) -> np.ndarray:
    if not isinstance(groups, Mapping | pd.Series | None):
        raise InputError("groups must map each worker's name to the name of their group.")
    named, found = pd.Series(groups, dtype=object).dropna(), np.full(len(workers), None)
    if named.empty or workers.empty:
        return found
    if ((at := alignment.positions(workers, named.index)) < 0).all():
        raise InputError(f"None of the workers in groups, such as {named.index[0]!r}, is known.")
    found[at[at >= 0]] = named.to_numpy()[at >= 0]
    return found


def group_likeness(
    answers: Answers, group: Ints, scores: Floats | None = None, weight: Floats | None = None
) -> Likeness:
    """Agreement within and around each ``group`` (n_workers,), in time linear in the answers.

    It is Fleiss's κ, or with ``scores`` the correlation of each worker's standardised ratings.
    """
    n_groups, weight = group.max() + 1, np.ones(len(answers)) if weight is None else weight
    question = answers.label * answers.n_tasks + answers.task
    member = np.where(group == ALONE, n_groups, group)[answers.worker]
    column = answers.value
    entry: Floats = np.ones(len(answers))
    if scores is not None:
        column, entry = np.zeros_like(column), standardised(scores[answers.value], answers.worker)

    def over_pairs(key: Ints, values: Floats) -> Floats:
        """The sum of the products of ``values`` over ordered pairs with the same ``key``."""
        key = pd.factorize(key)[0]
        cell = pd.factorize(key * (n_groups + 1) + member)[0]
        with_all = weight * values * np.bincount(key, weight * values)[key]
        with_own = weight * values * np.bincount(cell, weight * values)[cell]
        # An answer of weight below 1 stands with its copies, which make no pairs either.
        with_self = weight * values**2
        inside, across = (
            totals(member, each, n_groups + 1)[:-1]
            for each in (with_own - with_self, with_all - with_own)
        )
        outside = (with_all - with_self).sum() - inside - 2 * across
        return np.column_stack([inside / 2, across, outside / 2])

    pairs = over_pairs(question, np.ones(len(answers)))
    alike = over_pairs(question * answers.n_classes + column, entry) / np.maximum(pairs, 1e-9)
    by_chance = np.square(np.bincount(column, weight * entry) / max(weight.sum(), 1e-9)).sum()
    return Likeness((alike - by_chance) / max(1 - by_chance, 1e-9), pairs)


def standardised(ratings: Floats, worker: Ints) -> Floats:
    """Ratings (n_answers,) with each worker's own mean and spread taken out."""
    n = np.maximum(np.bincount(worker), 1)
    centred = ratings - (np.bincount(worker, ratings) / n)[worker]
    return centred / np.sqrt(np.bincount(worker, centred**2) / n + 1e-12)[worker]
