"""AUDI (Huang and Zhou, 2013) from ALiPy, with its own label-ranking classifier.

AUDI was made for one flawless annotator. Here each question goes to a random worker, whose answer
is taken for the truth. It needs some tasks with every label known, so it first buys those. ALiPy's
classifier has no regularisation to set, so only the features' preparation is tuned.
"""

import collections.abc
from typing import Any, Self

import numpy as np
from alipy.index import MultiLabelIndexCollection
from alipy.query_strategy.multi_label import LabelRankingModel, QueryMultiLabelAUDI
from scipy.special import expit

from macbook.answers import Answers
from macbook.arrays import Floats, Ints
from macbook.experiments import Method
from macbook.experiments.methods import ROUND
from macbook.experiments.plans import VoteThenLogistic
from macbook.experiments.tuned import majority
from macbook.selection import Pool, Query, random_worker

# ALiPy 1.2.5 uses names that NumPy 2 and Python 3.10 have dropped.
vars(np)["NINF"], vars(collections)["Iterable"] = -np.inf, collections.abc.Iterable

WHOLE_TASKS = 16


class LabelRanking(VoteThenLogistic):
    """ALiPy's ``LabelRankingModel``, which goes on learning from all the answers in each round."""

    def fit(self, *data: Any) -> Self:
        self.ranker, self._trained_on = None, None
        return super().fit(*data)

    def partial_fit(self, answers: Answers) -> Self:
        seen = super().partial_fit(answers).answers_
        # ALiPy's codes are 1 for yes, -1 for no and 0 for unknown.
        self.said = np.zeros((seen.n_tasks, seen.n_labels))
        for label, own in enumerate(seen.by_label()):
            tasks, classes = majority(own, self.gold_[:, label])
            self.said[tasks, label] = 2 * classes - 1
        if (known := self.said.any(axis=1)).any():
            # ALiPy draws from NumPy's global generator.
            np.random.seed(len(seen))  # noqa: NPY002
            if self._trained_on != self.preparation_:
                self.ranker = LabelRankingModel(self.rows_[known], self.said[known])
            self._trained_on = self.preparation_
            self.ranker.fit(self.rows_[known], self.said[known], n_repeat=1, is_incremental=True)
            guess = expit(self._margins(self.rows_))
            self.posterior_ = np.where(self.said == 0, guess, self.said > 0)
        return self

    def predict(self, features: Floats) -> Ints:
        if self.ranker is None:
            return super().predict(features)
        return (self._margins(self._steps[self.preparation_].transform(features)) > 0).astype(int)

    def _margins(self, rows: Floats) -> Floats:
        """How far each label is ranked above the dummy label that separates yes from no."""
        ranks = self.ranker.predict(rows)[0]
        return ranks[:, :-1] - ranks[:, -1:]


class Audi:
    """Calls ``QueryMultiLabelAUDI.select`` once for each query."""

    reads_model = True

    def select(self, model: Any, pool: Pool, n: int, rng: np.random.Generator) -> list[Query]:
        is_new = (pool.asked == 0) & (pool.remaining > 0)
        whole = np.flatnonzero(model.said.all(axis=1))
        if len(whole) < WHOLE_TASKS:
            tasks = rng.permutation(np.flatnonzero(is_new.all(axis=1)))
            questions = [(task, label) for task in tasks[:n] for label in range(pool.n_labels)][:n]
        else:
            questions = self._choose(model, whole, is_new, n, rng)
        queries = []
        for task, label in questions:
            if pool.remaining[task, label]:
                queries.append(Query(task, label, random_worker(None, pool, task, label, rng)))
                pool.take(queries[-1])
        return queries

    def _choose(
        self, model: Any, whole: Ints, is_new: np.ndarray, n: int, rng: np.random.Generator
    ) -> list[tuple[int, int]]:
        n_labels = is_new.shape[1]
        # ALiPy passes over every open question for each query. The n tasks that its score puts
        # first are the only ones that n queries can reach, so it is given just those.
        ticks = (model.ranker.predict(model.rows_)[1] == 1).sum(axis=1)
        oddness = np.abs(ticks - (model.said[whole] == 1).sum(axis=1).mean())
        tasks = rng.permutation(np.flatnonzero(is_new.any(axis=1)))
        tasks = tasks[np.argsort(-oddness[tasks] / is_new[tasks].sum(axis=1), kind="stable")]
        tasks = tasks[:n]
        pairs = [(int(t), int(label)) for t in tasks for label in np.flatnonzero(is_new[t])]
        known = [(int(task), label) for task in whole for label in range(n_labels)]
        unknown, known = (MultiLabelIndexCollection(each, n_labels) for each in (pairs, known))
        strategy, chosen = QueryMultiLabelAUDI(model.rows_, model.said), []
        while len(chosen) < n and len(unknown) > 1:
            ((task, label),) = strategy.select(known, unknown, model=model.ranker)
            chosen.append((int(task), int(label)))
            unknown.discard(chosen[-1])
        return chosen


AUDI = Method("AUDI", LabelRanking(), Audi(), batch_size=ROUND, scaled=False)
