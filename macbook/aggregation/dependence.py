"""Workers who err alike, and how many independent answers theirs are worth.

Everything rests on one comparison. If the members of a set shared nothing but the truth, their
agreement beyond chance would follow from that with outsiders and among outsiders: Equation (12.6).
The excess over that gives the correlation of their errors, Equation (12.7), and so their weights,
Equation (12.8). A group that the user names is taken as it measures. A set that nobody named must
first pass the test of Algorithm 12.3, that its correlation is surely above ``LEAST_CORRELATION``.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from scipy.special import rel_entr
from sklearn.utils import gen_batches

from macbook.aggregation.worker_groups import ALONE, encode_groups
from macbook.answers import Answers
from macbook.arrays import Floats, Ints, totals

LEAST_CORRELATION = 2 / 3
"""Hard tasks and shared views correlate honest workers' errors too, so the test asks this much."""

FEWEST_PAIRS = 20
"""An agreement that rests on fewer pairs of answers counts as unknown."""

FALSE_ALARM = 0.01
"""The chance of a false finding, in a search over all the pairs of workers."""

# Two limits on the work: pairs of answers beyond the first are sampled, and only the closest
# workers are clustered.
_MOST_PAIRS, _MOST_CLUSTERED = 2_000_000, 200
_CELLS_AT_ONCE = 100_000


class Groups(NamedTuple):
    """Each worker's group or ``ALONE`` (n_workers,), and the correlation of each one's errors."""

    group: Ints
    correlation: Floats

    def discount(self, answers: Answers, weight: Floats) -> Floats:
        """Equation (12.8), applied to the ``weight`` (n_answers,) that answers have so far."""
        if (self.group == ALONE).all():
            return weight
        newcomers = (0, answers.n_workers - len(self.group))
        group = np.pad(self.group, newcomers, constant_values=ALONE)[answers.worker]
        cell = pd.factorize(answers.question * (len(self.correlation) + 1) + group + 1)[0]
        others = np.maximum(np.bincount(cell, weight)[cell] - 1, 0)
        return weight / (1 + others * np.append(self.correlation, 0)[group])


class Dependence(NamedTuple):
    """The sets of workers that were ``found`` to err alike, and the groups that were ``named``."""

    found: Groups
    named: Groups
    named_correlations: pd.Series

    @property
    def copiers(self) -> Ints:
        """Each set's first worker beside each of its other members, shape (n_pairs, 2)."""
        members = np.flatnonzero(self.found.group != ALONE)
        _, first, at = np.unique(self.found.group[members], True, True)
        pairs = np.column_stack([members[first][at], members])
        return pairs[pairs[:, 0] != pairs[:, 1]]

    def weights(self, answers: Answers) -> Floats:
        """How much each of these workers' answers counts, shape (n_answers,)."""
        return self.named.discount(answers, self.found.discount(answers, np.ones(len(answers))))


def find_dependence(
    answers: Answers, groups: Any = None, scores: Floats | None = None
) -> Dependence:
    """Find the workers who copy each other, and measure how alike the ``groups`` named are.

    ``scores`` (n_classes,) says where each class lies, if they form a scale. The named groups'
    agreement is then the correlation of their ratings.
    """
    group, names = encode_groups(groups, answers.workers)
    found = Agreements(answers).search()
    correlation: Floats = np.zeros(len(names))
    if len(names):
        agreements = Agreements(answers, scores, found.discount(answers, np.ones(len(answers))))
        members = np.flatnonzero(group != ALONE)
        shape = (len(names), answers.n_workers)
        sets = sparse.csr_array((np.ones(len(members)), (group[members], members)), shape)
        correlation = agreements.likeness(sets).correlation
    return Dependence(found, Groups(group, correlation), pd.Series(correlation, names))


class Likeness(NamedTuple):
    """For each set of workers, sums over three kinds of pairs of answers to the same question.

    Each array has shape (3, n_sets): two members, a member and an outsider, and two outsiders.
    """

    pairs: Floats
    differed: Floats
    by_chance: Floats

    @property
    def agreement(self) -> Floats:
        """Cohen's κ. Members who never differ have 1, even if they never vary their answer."""
        kappa = 1 - self.differed / np.maximum(self.by_chance, 1e-9)
        return np.where(self.by_chance > 1e-6, kappa, [[1], [0], [0]])

    def if_independent(self, margin: Floats | float = 0.0) -> Floats:
        """Equation (12.6), at its highest if each agreement may be off by ``margin``."""
        _, across, outside = self.agreement + margin * np.array([[0], [1], [-1]])
        is_known = self.pairs >= FEWEST_PAIRS
        # Where the outsiders do not meet, they are taken to be as good as the members.
        outside = np.where(is_known[2], outside, across)
        # Outsiders who agree no more than by chance can vouch for nobody.
        can_judge = is_known[0] & is_known[1] & (outside > 0)
        return np.where(can_judge, np.minimum(across**2 / np.maximum(outside, 1e-9), 1), 1)

    @property
    def correlation(self) -> Floats:
        """Equation (12.7): the correlation of two members' errors, shape (n_sets,)."""
        expected = self.if_independent()
        excess = (self.agreement[0] - expected) / np.maximum(1 - expected, 1e-9)
        return np.clip(excess, 0, 1) * (expected < 1)


class Agreements:
    """How often each two workers met, how often they differed, and how often they would by chance.

    On a scale, two ratings differ by (1 - the product of their standard scores) / 2. On average
    that is zero for copies, and a half for strangers, so that κ becomes their correlation.

    Attributes
    ----------
    met, differed, by_chance : sparse arrays (n_workers, n_workers)
        Each pair of workers stands once, above the diagonal.
    """

    def __init__(
        self, answers: Answers, scores: Floats | None = None, weight: Floats | None = None
    ) -> None:
        weight = np.ones(len(answers)) if weight is None else weight
        if step := int(np.square(answers.answers_per_question).sum() // _MOST_PAIRS):
            is_kept = answers.task % (step + 1) == 0
            answers, weight = answers.take(is_kept), weight[is_kept]
        self.n_given = totals(answers.worker, None, answers.n_workers)

        def products(row: Ints, values: Floats) -> sparse.csr_array:
            """For each two workers, the sum of the products of their values in the same row."""
            row, distinct = pd.factorize(row)
            shape = (len(distinct), answers.n_workers)
            table = sparse.csr_array((values, (row, answers.worker)), shape)
            return sparse.triu(table.T @ table, 1, "csr")

        self.met = products(answers.question, weight)
        self.by_chance = self.met / 2
        if scores is not None:
            ratings = weight * standardised(scores[answers.value], answers.worker)
            self.differed = (self.met - products(answers.question, ratings)) / 2
            return
        same = products(answers.question * answers.n_classes + answers.value, weight)
        self.differed = self.met - same
        shape = (answers.n_workers, answers.n_classes)
        given = totals(answers.worker * shape[1] + answers.value, None, shape[0] * shape[1])
        shares = given.reshape(shape) / np.maximum(self.n_given, 1)[:, None]
        first, second = self.by_chance.tocoo().coords
        for some in gen_batches(max(len(first), 1), _CELLS_AT_ONCE // max(shape[1], 1) + 1):
            same_by_chance = np.vecdot(shares[first[some]], shares[second[some]])
            self.by_chance.data[some] *= 2 * (1 - same_by_chance)

    def likeness(self, sets: sparse.csr_array) -> Likeness:
        """That of some ``sets``: a 0/1 matrix (n_sets, n_workers), in which they may overlap."""
        members = np.unique(sets.indices)
        among = sets[:, members]

        def three_sums(table: sparse.csr_array) -> Floats:
            inside = ((among @ table[members][:, members]) * among).sum(axis=1)
            across = sets @ (table.sum(axis=0) + table.sum(axis=1)) - 2 * inside
            return np.array([inside, across, table.sum() - inside - across])

        return Likeness(*map(three_sums, (self.met, self.differed, self.by_chance)))

    def search(self) -> Groups:
        """Algorithm 12.3: test each cluster of workers, and keep the surest that do not overlap."""
        group = np.full(len(self.n_given), ALONE)
        correlations: list[float] = []
        if n_pairs := self.met.nnz:
            sets = self._clusters()
            likeness = self.likeness(sets)
            log_p = self._log_p_values(sets, likeness)
            for at in np.argsort(log_p)[: np.sum(log_p < np.log(FALSE_ALARM / n_pairs))]:
                if (group[members := sets[[at]].indices] == ALONE).all():
                    group[members] = len(correlations)
                    never_differ = likeness.differed[0, at] == 0
                    correlations.append(1.0 if never_differ else likeness.correlation[at])
        return Groups(group, np.array(correlations))

    def _clusters(self) -> sparse.csr_array:
        """Every cluster in the tree of the closest workers, shape (n_sets, n_workers)."""
        pairs, n_workers = self.met.tocoo(), len(self.n_given)
        # By the rule of succession, a pair that has seldom met is not known to be close.
        distance = (self.differed[pairs.row, pairs.col] + 1) / (pairs.data + 2)
        nearest = np.full(n_workers, np.inf)
        for worker in pairs.coords:
            np.minimum.at(nearest, worker, distance)
        chosen = np.sort(np.argsort(nearest, kind="stable")[:_MOST_CLUSTERED])
        differed, met = (table[chosen][:, chosen].toarray() for table in (self.differed, self.met))
        distance = squareform((differed + 1) / (met + 2), checks=False)
        clusters = list(np.eye(len(chosen)))
        for left, right in hierarchy.linkage(distance, "average")[:, :2].astype(int):
            clusters.append(clusters[left] + clusters[right])
        row, column = np.nonzero(clusters[len(chosen) :])
        entries = np.ones(len(row)), (row, chosen[column])
        return sparse.csr_array(entries, shape=(len(chosen) - 1, n_workers))

    def _log_p_values(self, sets: sparse.csr_array, likeness: Likeness) -> Floats:
        """Equation (12.9): how unlikely so few differences are at ``LEAST_CORRELATION``."""
        sizes, pairs = sets.sum(axis=1), np.maximum(likeness.pairs, 1)
        rate, chance = likeness.differed / pairs, likeness.by_chance / pairs
        # The agreements with and among outsiders are estimates too, so each gets the benefit of a
        # standard error. Workers who agree because only they know the truth are then not accused.
        error = np.sqrt(np.abs(rate * (1 - rate)) * sizes / pairs) / np.maximum(chance, 1e-9)
        expected = likeness.if_independent(error)
        # Outsiders who never meet each other might all be poor, and then they prove nothing.
        independent = chance[0] * (1 - expected) * (pairs[2] >= FEWEST_PAIRS)
        # The very same record is explained only by flawless workers, which no real job has. So such
        # members are taken to be as good as the outsiders, and to differ as often as from those.
        is_same = (rate[0] == 0) & (2 * pairs[0] >= (sets @ self.n_given) * (sizes - 1))
        # Outsiders who agree with nobody may be guessing. They are no witnesses against members who
        # tell the classes apart.
        is_witness = ((likeness.agreement > 2 * error) & (pairs >= FEWEST_PAIRS))[1:].any(axis=0)
        can_compare = (pairs[1] >= FEWEST_PAIRS) & (is_witness | (chance[0] < 1e-6))
        independent = np.where(is_same & can_compare, rate[1], independent)
        least = (1 - LEAST_CORRELATION) * independent.clip(0)
        # The m members who meet on a question make m - 1 independent comparisons.
        trials, found = 2 * likeness.pairs[0] / sizes, np.minimum(rate[0], least)
        return -trials * (rel_entr(found, least) + rel_entr(1 - found, 1 - least))


def standardised(ratings: Floats, worker: Ints) -> Floats:
    """Ratings (n_answers,) with each worker's own mean and spread taken out."""
    n = np.maximum(np.bincount(worker), 1)
    centred = ratings - (np.bincount(worker, ratings) / n)[worker]
    return centred / np.sqrt(np.bincount(worker, centred**2) / n + 1e-12)[worker]
