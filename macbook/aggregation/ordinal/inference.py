"""EM for the ordinal model, Algorithm 12.1, with each question's value summed over a grid."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from macbook.aggregation.confusion import normalised
from macbook.aggregation.ordinal.raters import Raters
from macbook.aggregation.pooling import Pooling
from macbook.aggregation.questions import Questions
from macbook.answers import UNKNOWN
from macbook.arrays import Floats, totals

POINTS_PER_GRADE, MOST_POINTS = 3, 60
THRESHOLD_SPREAD = 0.02
"""How far a threshold may be expected from midway between its grades, per length of the scale."""

# How many ratings the prior on a rater's guesses is worth, and how many raters that on the crowd.
PRIOR_RATINGS, PRIOR_RATERS = 10, 2
FIRST_GUESSING = 0.2


def grid_size(n_grades: int) -> int:
    """How many values a question may take."""
    return min(POINTS_PER_GRADE * n_grades, MOST_POINTS)


class Estimate(NamedTuple):
    """The raters, each label's prior (n_labels, n_points), and beliefs (n_questions, n_points)."""

    raters: Raters
    prior: Floats
    beliefs: Floats


class LatentScale:
    """Fits the ordinal model to ``questions``, whose grades lie at the rising ``scores``."""

    def __init__(self, questions: Questions, scores: Floats) -> None:
        self.questions, n = questions, len(scores)
        places = (scores - scores[0]) / np.ptp(scores) * (n - 1) if n > 1 else np.zeros(1)
        self.midway = np.r_[-0.5, (places[1:] + places[:-1]) / 2, n - 0.5]
        self.grid = (np.arange(grid_size(n)) + 0.5) * n / grid_size(n) - 0.5
        pooling = Pooling(questions)
        self._worker, self._grade = np.divmod(pooling.pairs, n)
        self._rater_weight = pooling.mean_weight
        self._by_pair = questions.matrix(pooling.pair, len(pooling.pairs))
        self._weighted = questions.matrix(pooling.pair, len(pooling.pairs), weighted=True)

    def sweeps(self) -> Iterator[tuple[float, Estimate]]:
        """Alternate E-steps and M-steps for ever, yielding the ratings' log probability."""
        questions, n = self.questions, self.questions.n_classes
        nobody = Raters(
            bias=np.zeros(0),
            log_noise=np.zeros(0),
            guesses=np.zeros((0, n)),
            edges=self.midway,
            usual_noise=float(np.log(n / 15)),
            usual_guesses=np.full(n, FIRST_GUESSING / n),
            bias_variance=(n / 10) ** 2,
            noise_variance=0.1,
        )
        raters = nobody.with_newcomers(questions.n_workers)
        prior = normalised(np.ones((questions.n_labels, len(self.grid))))
        while True:
            beliefs, log_probability = self.infer(raters, prior)
            yield log_probability, Estimate(raters, prior, beliefs)
            raters = self.improve(raters, self._by_pair.T @ beliefs)
            prior = self._prior(beliefs)

    def infer(self, raters: Raters, prior: Floats) -> tuple[Floats, float]:
        """Equation (12.4): beliefs (n_questions, n_points), and the ratings' log probability."""
        questions = self.questions
        joint = self._weighted @ np.log(raters.likelihood(self._worker, self._grade, self.grid))
        n_tasks, grades = questions.answers.n_tasks, raters.grades_of(self.grid)
        joint += np.tile(np.log(prior), (n_tasks, 1))
        if questions.given_prior is not None:
            # A given prior says how likely each grade is, and nothing of where in it a value lies.
            usual = np.tile(prior @ grades + 1e-12, (n_tasks, 1))
            joint += np.log((questions.prior(usual) / usual) @ grades.T)
        allowed = grades.T[questions.gold[questions.known]]
        joint[questions.gold != UNKNOWN] += np.log(allowed + 1e-300)
        peak = joint.max(axis=1)
        beliefs = np.exp(joint - peak[:, None], out=joint)
        total = beliefs @ np.ones(len(self.grid))
        beliefs /= total[:, None]
        return beliefs, float((peak + np.log(total)) @ questions.informed)

    def improve(self, old: Raters, met: Floats) -> Raters:
        """Equation (12.5), given how often each pair is expected at each point (n_pairs, ...)."""
        ratings, n = (self._worker, self._grade, self.grid), self.questions.n_classes
        likelihood = old.likelihood(*ratings)
        slopes = old.slopes(*ratings) / likelihood
        gradient, information = np.vecdot(slopes, met), np.vecdot(slopes**2, met)
        weight = self._rater_weight
        n_raters = weight.sum() + PRIOR_RATERS

        def stepped(row: int, deviation: Floats, variance: float) -> tuple[Floats, Floats]:
            """Each rater's new distance from the prior's mean, and its posterior variance."""
            precision = totals(self._worker, information[row], len(deviation)) + 1 / variance
            slope = totals(self._worker, gradient[row], len(deviation)) - deviation / variance
            limit = np.sqrt(variance) / 2
            return deviation + np.clip(slope / precision, -limit, limit), 1 / precision

        bias, bias_doubt = stepped(0, old.bias, old.bias_variance)
        # Equal shifts of all biases and all values would explain the ratings just as well, and the
        # prior is too weak to stop that drift. So the biases average zero, and a true grade is what
        # the usual rater would give. A rater counts in that mean as far as their bias is known.
        if weight.any():
            bias = (bias - np.average(bias, weights=weight / bias_doubt)) * (weight > 0)
        noise, noise_doubt = stepped(1, old.log_noise - old.usual_noise, old.noise_variance)
        shift = float(noise @ weight) / n_raters
        noise = (noise - shift) * (weight > 0)
        # Noise finer than the grid cannot be told from none.
        finest = float(np.log(n / len(self.grid) / 2))
        usual_noise = max(old.usual_noise + shift, finest)
        noise = np.maximum(noise, finest - usual_noise)
        guesses, usual_guesses = self._guesses(old, np.vecdot(met, 1 / likelihood))
        return Raters(
            bias=bias,
            log_noise=usual_noise + noise,
            guesses=guesses,
            edges=self._edges(
                old.edges, *(each[2:] * weight[self._worker] for each in (gradient, information))
            ),
            usual_noise=usual_noise,
            usual_guesses=usual_guesses,
            bias_variance=((bias**2 + bias_doubt) @ weight + PRIOR_RATERS * (n / 30) ** 2)
            / n_raters,
            noise_variance=((noise**2 + noise_doubt) @ weight + PRIOR_RATERS * 0.05) / n_raters,
        )

    def _guesses(self, old: Raters, per_probability: Floats) -> tuple[Floats, Floats]:
        """Each rater's chance of guessing each grade, and the crowd's, which is their prior."""
        given, pairs = self.questions.given, (self._worker, self._grade)
        guessed, n = np.zeros_like(given), given.shape[1]
        guessed[pairs] = old.guesses[pairs] * per_probability
        # On a fine scale people favour round numbers, which unsmoothed guesses would all explain.
        guessed = gaussian_filter1d(guessed, n / 25)
        weight = self._rater_weight
        usual = (weight @ guessed + 1 / n) / (weight @ given.sum(axis=1) + 1 / FIRST_GUESSING)
        own = (guessed + PRIOR_RATINGS * usual) / (given.sum(axis=1, keepdims=True) + PRIOR_RATINGS)
        return own, usual

    def _edges(self, old: Floats, gradient: Floats, information: Floats) -> Floats:
        """One step for each threshold, from the grades above and below it; (2, n_pairs) each."""

        def around(by_pair: Floats) -> Floats:
            sides = zip((self._grade, self._grade + 1), by_pair, strict=True)
            return np.sum([totals(edge, each, len(old)) for edge, each in sides], axis=0)[1:-1]

        precision = (THRESHOLD_SPREAD * self.questions.n_classes) ** -2
        slope = around(gradient) - precision * (old - self.midway)[1:-1]
        # Half a step, as the raters move at the same time, and never as far as a neighbour.
        step, gaps = slope / (around(information) + precision) / 2, np.diff(old)
        return old + np.pad(np.clip(step, -0.3 * gaps[:-1], 0.3 * gaps[1:]), 1)

    def _prior(self, beliefs: Floats) -> Floats:
        """Each label's histogram of values, smoothed by a width that falls as questions grow."""
        questions = self.questions
        counted = beliefs * questions.informed[:, None]
        counts = counted.reshape(-1, questions.n_labels, len(self.grid)).sum(axis=0)
        width = len(self.grid) / 2 * max(counts.sum() / questions.n_labels, 1) ** -0.4
        smooth = gaussian_filter1d(counts, width) + 5 / len(self.grid)
        if len(self.grid) == POINTS_PER_GRADE * questions.n_classes:
            # Values may gather at the middle of each grade, a pattern that smoothing would erase.
            found, usual = (
                each.reshape(-1, POINTS_PER_GRADE).sum(axis=0) + 5 for each in (counts, smooth)
            )
            smooth *= np.tile(found / usual, questions.n_classes)
        return normalised(smooth)
