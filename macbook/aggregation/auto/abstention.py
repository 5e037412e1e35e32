"""Workers who give one answer or stay silent, as a keyword rule or a detector does.

A confusion matrix finds nothing in their answers, which never vary. If they tell us anything, it is
by *which* questions they answer. So each gets a probability of answering for each true class.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.special import softmax

from macbook.aggregation.confusion import normalised
from macbook.aggregation.pooling import Pooling
from macbook.aggregation.questions import Questions
from macbook.arrays import Bools, Floats, Ints

FEWEST_ANSWERS = 20
"""Nothing is said of a worker's habits before they have given this many answers."""

CONSTANT_SHARE = 0.98
"""A worker counts as giving one answer if it makes up this share of their answers."""

_ROUNDS = 5
_SHARES = np.arange(40) / 40


class Abstention(NamedTuple):
    """One row for each such worker and each label that they answer.

    Attributes
    ----------
    label, worker, value : int arrays (n_rows,)
    weight : array (n_rows,)
        How much the worker counts, which is less than 1 if they have copies.
    belief : array (n_rows,)
        The probability that the row's questions are no random draw.
    if_given, if_silent : arrays (n_rows, true class)
        The log likelihood of the worker giving that value, and of their silence.
    """

    label: Ints
    worker: Ints
    value: Ints
    weight: Floats
    belief: Floats
    if_given: Floats
    if_silent: Floats

    def given(self, questions: Questions) -> sparse.coo_array:
        """The weight of each row's answer to each question, shape (n_rows, n_questions)."""
        shape = (self.label.max() + questions.n_labels, questions.n_workers, questions.n_classes)
        own = pd.Index(np.ravel_multi_index((self.label, self.worker, self.value), shape))
        said = (questions.question % questions.n_labels, questions.worker, questions.value)
        row = own.get_indexer(np.ravel_multi_index(said, shape))
        entries = questions.weight[row >= 0], (row[row >= 0], questions.question[row >= 0])
        return sparse.coo_array(entries, shape=(len(own), len(questions.gold)))

    def take(self, rows: Bools) -> "Abstention":
        """The rows that a mask picks."""
        return self._replace(**{name: column[rows] for name, column in self._asdict().items()})

    def log_likelihood(self, questions: Questions) -> Floats:
        """What these workers' answers and silences say, shape (n_questions, true class)."""
        if not len(self.label):
            return np.zeros((len(questions.gold), questions.n_classes))
        silence = np.zeros((questions.n_labels, questions.n_classes))
        np.add.at(silence, self.label, self.if_silent * self.weight[:, None])
        logs = self.given(questions).T @ (self.if_given - self.if_silent)
        logs += np.tile(silence, (questions.answers.n_tasks, 1))
        # A question that nobody has answered may never have been shown to them.
        return logs * (questions.answers_per_question > 0)[:, None]


def is_constant(given: Floats) -> Bools:
    """Which workers give one answer, from their counts ``given``, shape (n_workers, n_classes)."""
    n_answers = given.sum(axis=1)
    return (n_answers >= FEWEST_ANSWERS) & (given.max(axis=1) >= CONSTANT_SHARE * n_answers)


def fit_abstention(
    questions: Questions, log_likelihood: Floats, shares: Floats, competence: float, strength: float
) -> Abstention:
    """Estimate how the constant workers choose their questions.

    Workers who click one button through the same batch would vouch for each other. So each is
    judged only by the workers whose answers vary, and by those who give another constant answer.

    Parameters
    ----------
    log_likelihood : array (n_questions, true class)
        What the other workers' answers say.
    shares : array (n_labels, n_classes)
    competence, strength
        The prior on a worker, as in :class:`PooledModel`.
    """
    favourite = questions.given.argmax(axis=1)
    is_theirs = is_constant(questions.given)[questions.worker]
    is_theirs &= questions.value == favourite[questions.worker]
    asked = np.array([questions.question % questions.n_labels, questions.worker])[:, is_theirs]
    label, worker = np.unique(asked, axis=1)
    if_given, if_silent = np.zeros((2, len(label), questions.n_classes))
    weight, belief = Pooling(questions).mean_weight[worker], np.zeros(len(label))
    found = Abstention(label, worker, favourite[worker], weight, belief, if_given, if_silent)

    is_answered = questions.answers_per_question.reshape(-1, questions.n_labels) > 0
    n_questions = is_answered.sum(axis=0)[label, None]
    coverage = np.bincount(found.given(questions).row)[:, None] / (n_questions + 1)
    # A row's questions are of its own class this many times as often as a random question is.
    lift = np.eye(questions.n_classes)[found.value] / shares[label]
    for turn in range(_ROUNDS):
        for value in np.unique(found.value):
            own = found.value == value
            # The first turn takes every worker as the prior expects, so that each has a judge.
            knows = np.full(own.sum(), competence)
            if turn > 0:
                others = log_likelihood + found.take(~own).log_likelihood(questions)
                chance = questions.infer(others, shares)[0][:, value]
                given = found.take(own).given(questions)
                ratio = chance[given.col] / shares[label[own][given.row], value]
                posterior = _competence(given.row, ratio, competence, strength)
                knows, belief[own] = _SHARES @ posterior, 1 - posterior[0]
            # Bayes' rule turns the classes that a worker meets into a rate for each class.
            rate = coverage[own] * (1 + knows[:, None] * (lift[own] - 1))
            rate = np.minimum(rate, n_questions[own] / (n_questions[own] + 1))
            if_given[own], if_silent[own] = np.log(rate), np.log1p(-rate)
    return found


def _competence(row: Ints, ratio: Floats, usual: float, strength: float) -> Floats:
    """The posterior of the share of its questions that a row picks by knowing their class.

    Its shape is (n_shares, n_rows). The other questions are a random draw.
    ``ratio`` (n_answers,) is the factor by which the other workers
    raise the probability of each answer's class. Half of the prior lies on a share of zero, and
    half is a beta distribution with the mean ``usual``.
    """
    density = stats.beta.pdf(_SHARES[1:], usual * strength, (1 - usual) * strength)
    log_prior = np.log(np.append(1, normalised(density)))
    fits = np.array([np.bincount(row, np.log1p(share * (ratio - 1))) for share in _SHARES])
    return softmax(fits + log_prior[:, None], axis=0)
