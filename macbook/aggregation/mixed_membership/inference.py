"""The mixed-membership model's updates: which class did each worker perceive?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from macbook.aggregation.confusion import normalised
from macbook.aggregation.pooling import Pooling
from macbook.answers import UNKNOWN
from macbook.arrays import Floats, Ints
from macbook.posterior import clamp

BLOCK_CELLS = 2**16
SINGLE_PRECISION_CELLS = 2_000_000
# Updates that are all made at once swing to and fro unless each keeps some of its last value.
STEP = 0.7
PATIENCE = 100
STEPS_TO_JUDGE = 30
_LEAST = 1e-15  # Its square is still above zero in single precision.


@dataclass(frozen=True, eq=False)
class Rows:
    """The Dirichlet posterior of every confusion row, Equation (11.8).

    Attributes
    ----------
    pairs : int array (n_pairs,)
        As in :class:`Pooling`. No other answer has a count.
    counts : array (n_pairs, perceived class)
    met : array (n_workers, perceived class)
        The counts summed over each worker's answers.
    competence : array (n_workers,)
    guessing : array (n_workers, answer)
        The prior's mean is that of a worker who knows with this probability, or else so guesses.
    strength
        How many answers the prior is worth.
    """

    pairs: Ints
    counts: Floats
    met: Floats
    competence: Floats
    guessing: Floats
    strength: float

    def concentration(self) -> Floats:
        """Counts plus prior for each pair, shape (n_pairs, perceived class)."""
        worker, value = np.divmod(self.pairs, self.met.shape[1])
        guessed = self.strength * (1 - self.competence[worker]) * self.guessing[worker, value]
        concentration = self.counts + guessed[:, None].astype(self.counts.dtype)
        concentration[np.arange(len(value)), value] += self.strength * self.competence[worker]
        return concentration

    def recall(self) -> Floats:
        """The diagonals of :meth:`confusion`, shape (n_workers, perceived class)."""
        knows, value = self.competence[:, None], self.pairs % self.met.shape[1]
        hits = self.strength * (knows + (1 - knows) * self.guessing)
        hits.flat[self.pairs] += self.counts[np.arange(len(value)), value]
        return hits / (self.met + self.strength)

    def confusion(self) -> Floats:
        """The posterior mean, shape (n_workers, perceived class, answer)."""
        n_workers, n_classes = self.met.shape
        dense = self.for_pairs(np.arange(n_workers * n_classes)).concentration()
        return normalised(dense.reshape(n_workers, n_classes, n_classes).transpose(0, 2, 1))

    def for_pairs(self, pairs: Ints) -> Self:
        """The same posterior, with a row of counts for each of some other ``pairs``."""
        counts, is_known = np.zeros((len(pairs), self.met.shape[1])), np.isin(pairs, self.pairs)
        counts[is_known] = self.counts[np.searchsorted(self.pairs, pairs[is_known])]
        return replace(self, pairs=pairs, counts=counts)

    def with_newcomers(self, n_workers: int) -> Self:
        """The rows of ``n_workers`` workers. The last known one must stand for any newcomer."""
        own = np.minimum(np.arange(n_workers), len(self.met) - 1)
        return replace(
            self, met=self.met[own], competence=self.competence[own], guessing=self.guessing[own]
        )


class Estimate(NamedTuple):
    """The workers, the class shares (n_labels, n_classes), and each question's mean mixture."""

    rows: Rows
    class_shares: Floats
    posterior: Floats


class Perception:
    """Collapsed variational updates of the probability that each answer perceived each class.

    :class:`MixedMembership` describes the model and its settings.
    """

    def __init__(
        self, pooling: Pooling, concentration: float, competence: float, strength: float
    ) -> None:
        self.pooling, self.concentration = pooling, concentration
        self.questions = questions = pooling.questions
        self.competence, self.strength = competence, strength
        cells = len(questions.worker) * questions.n_classes
        self._dtype: Any = np.float32 if cells > SINGLE_PRECISION_CELLS else np.float64
        self._worker, self._value = np.divmod(pooling.pairs, questions.n_classes)
        self._to_pairs = self._adder(pooling.pair, len(pooling.pairs))
        self._to_workers = self._adder(self._worker, questions.n_workers + 1)
        self._to_questions = self._adder(questions.question, len(questions.gold)).tocsr()
        # The questions are in order, and so the entries are in the order of the answers.
        self._to_questions.data[:] = questions.weight
        # Taking out a whole answer that counted for less must still leave the prior.
        self._is_weighted = bool((questions.weight < 1).any())
        self._step = STEP

    def sweeps(self, start: Floats | None = None) -> Iterator[tuple[float, Estimate]]:
        """Update everything for ever, yielding the log predictive probability, Equation (11.9).

        ``start`` is a first posterior. By default it is that of workers who are as the prior says.
        """
        questions = self.questions
        # One more worker, who never answers, stands for a newcomer.
        competence = np.full(questions.n_workers + 1, self.competence)
        guessing = np.tile(self.pooling.guesses, (len(competence), 1))
        if start is None:
            votes = questions.votes()
            odds = self.competence / ((1 - self.competence) * self.pooling.guesses)
            start = questions.infer(votes * np.log1p(odds), self.pooling.answer_shares)[0]
        perceived, posterior = start.astype(self._dtype)[questions.question], start
        for sweep in count():
            # A group's answers push one another, and may swing even at the usual step.
            self._step = STEP / 2 if self._is_weighted and sweep >= PATIENCE else STEP
            counts = self._to_pairs @ perceived
            competence, guessing = self._prior_mean(counts, competence, guessing)
            row_strength = self.strength * questions.n_classes
            met = self._to_workers @ counts
            rows = Rows(self.pooling.pairs, counts, met, competence, guessing, row_strength)
            shares, own_shares = self.pooling.shares(posterior)
            prior = questions.prior(own_shares)
            log_predictive, posterior = self._update(perceived, rows, prior, was_counted=True)
            yield log_predictive, Estimate(rows, shares, posterior)

    def judge(self, rows: Rows, class_shares: Floats) -> Floats:
        """The posterior of these questions, by what was learned from others."""
        questions = self.questions
        rows = rows.with_newcomers(questions.n_workers).for_pairs(self.pooling.pairs)
        perceived = np.zeros((len(questions.worker), questions.n_classes), self._dtype)
        prior = questions.prior(class_shares)
        for _ in range(STEPS_TO_JUDGE):
            posterior = self._update(perceived, rows, prior, was_counted=False)[1]
        return posterior

    def _update(
        self, perceived: Floats, rows: Rows, prior: Floats, *, was_counted: bool
    ) -> tuple[float, Floats]:
        """Move ``perceived`` (n_answers, n_classes) towards Equation (11.7), in place."""
        questions, log_predictive = self.questions, 0.0
        prior = np.multiply(self.concentration, prior, dtype=self._dtype)
        mixture = self._to_questions @ perceived + prior
        gave, met = rows.concentration(), rows.met + rows.strength
        met, ones = met.astype(self._dtype), np.ones(questions.n_classes, self._dtype)
        length = max(BLOCK_CELLS // questions.n_classes, 1)
        for start in range(0, len(perceived), length):
            some = slice(start, start + length)
            own, question = perceived[some], questions.question[some]
            # Each answer is taken out of its question's mixture and of its worker's row.
            least = prior.take(question, axis=0) if self._is_weighted else _LEAST
            joint = np.maximum(mixture.take(question, axis=0) - own, least)
            others = joint @ ones
            counted = own if was_counted else 0.0
            joint *= np.maximum(gave.take(self.pooling.pair[some], axis=0) - counted, _LEAST)
            joint /= met.take(questions.worker[some], axis=0) - counted
            predictive = joint @ ones
            log_predictive += float(np.log(predictive / others) @ questions.weight[some])
            joint *= (self._step / predictive)[:, None]
            joint += (1 - self._step) * own
            if len(questions.known):
                is_known = questions.gold[question] != UNKNOWN
                joint[is_known] = own[is_known]
            own[:] = joint
        del gave, mixture  # With many classes these are most of the memory.
        posterior = np.add(self._to_questions @ perceived, prior, dtype=float)
        posterior /= (posterior @ np.ones(questions.n_classes))[:, None]
        return log_predictive, clamp(posterior, questions.gold)

    def _prior_mean(
        self, counts: Floats, competence: Floats, guessing: Floats
    ) -> tuple[Floats, Floats]:
        """One step of MACE's EM on the counts, with a prior worth ``strength`` answers."""
        worker, value, strength = self._worker, self._value, self.strength
        given = np.pad(self.questions.given, [(0, 1), (0, 0)])
        by_chance = (1 - competence[worker]) * guessing[worker, value]
        knew = np.zeros_like(given)
        hits = counts[np.arange(len(value)), value]
        knew[worker, value] = hits * competence[worker] / (competence[worker] + by_chance)
        competence = (knew.sum(axis=1) + strength * self.competence) / (
            given.sum(axis=1) + strength
        )
        usual_guesses = strength * given.shape[1] * self.pooling.guesses
        return competence, normalised(np.maximum(given - knew, 0) + usual_guesses)

    def _adder(self, group: Ints, n_groups: int) -> sparse.csc_array:
        """The matrix that sums rows by group."""
        narrow = sparse.get_index_dtype(maxval=max(len(group), n_groups))
        starts = np.arange(len(group) + 1, dtype=narrow)
        entries = (np.ones(len(group), self._dtype), group.astype(narrow), starts)
        return sparse.csc_array(entries, shape=(n_groups, len(group)))
