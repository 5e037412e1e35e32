"""A campaign's groups of workers, named or found, and each one's own labels."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.base import clone

from macbook.aggregation import Aggregator
from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.errors import InputWarning, warn
from macbook.io.tables.cells import show, show_all
from macbook.quality import compare_groups, diagnose_workers, find_groups

MOST_GROUPS = 6
OTHERS = "others"
_OWN_COLUMNS = "^(accuracy|flags$|misses_|false_alarms_)"


@dataclass(frozen=True, eq=False)
class Viewpoints:
    """The groups, how they compare, and what each would conclude by itself.

    Attributes
    ----------
    method
        An aggregator, of which a copy is fitted to each group's answers.
    named
        The groups that the user named, by worker, or None to look for some.
    scores
        Where each class lies, if they form a scale.
    """

    answers: Answers
    method: Aggregator
    named: pd.Series | None
    scores: Floats | None

    @cached_property
    def groups(self) -> pd.Series:
        """The groups to compare, by worker: the six busiest, with the unnamed making one."""
        if self.named is None:
            return find_groups(self.answers, scores=self.scores)
        answers = self.answers
        given = pd.Series(np.bincount(answers.worker, minlength=answers.n_workers), answers.workers)
        groups = self.named.reindex(answers.workers).astype(object).fillna(OTHERS)[given > 0]
        busiest = given.groupby(groups).sum().nlargest(MOST_GROUPS).index
        return groups[groups.isin(busiest) & (len(busiest) > 1)].rename_axis("worker")

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The table of :func:`macbook.quality.compare_groups`."""
        return compare_groups(self.answers, self.groups, scores=self.scores)

    @cached_property
    def labels(self) -> pd.DataFrame:
        """``task``, any ``label``, a column ``group_NAME`` for each group, and ``split``."""
        answers, size = self.answers, self.answers.n_questions
        table = answers.question_names()
        said = np.full((len(self._models), size), np.nan)
        for row, (name, model) in enumerate(self._models.items()):
            codes = model.beliefs_.chosen
            has_met = model.answers_.answers_per_question > 0
            table[f"group_{name}"] = pd.Series(answers.classes[codes], dtype=object).where(has_met)
            said[row, has_met] = codes[has_met]
        return table.assign(
            split=np.fmax.reduce(said, initial=-1) > np.fmin.reduce(said, initial=np.inf)
        )

    @cached_property
    def warning(self) -> str | None:
        """Issued once, if some groups differ systematically."""
        if not self._differing:
            return None
        members = "; ".join(
            f"{show(name)}: {show_all(self.groups.index[self.groups == name], 3)}"
            for name in self._differing
        )
        doubt = (
            f"{len(self._differing)} groups of workers differ systematically ({members}). Each "
            f"agrees within itself, and their labels differ on {self.labels['split'].sum():,} "
            "questions. The merged labels and their estimated error assume one truth, so look at "
            "each group's own labels before judging either."
        )
        warn(doubt)
        return doubt

    def with_groups(self, workers: pd.DataFrame, has_truth: bool) -> pd.DataFrame:
        """The workers' table with a column ``group``, if there are any groups.

        Until an expert has said what is true, the members of groups that differ are judged by their
        own group's labels.
        """
        groups = self.groups if self.named is None else self.named
        if groups.empty:
            return workers
        workers = workers.copy()
        for name in [] if has_truth else self._differing:
            own = diagnose_workers(self._models[name]).filter(regex=_OWN_COLUMNS)
            is_member = workers["worker"].map(self.groups) == name
            workers.loc[is_member, own.columns] = own[is_member]
        workers.insert(workers.columns.get_loc("flags") + 1, "group", workers["worker"].map(groups))
        return workers

    @cached_property
    def _differing(self) -> list[object]:
        return list(pd.unique(self.pairs.loc[self.pairs["differ"], ["first", "second"]].stack()))

    @cached_property
    def _models(self) -> dict[object, Aggregator]:
        method = clone(self.method)
        method.set_params(**dict.fromkeys(method.get_params().keys() & {"groups"}))
        group = self.groups.reindex(self.answers.workers).to_numpy()[self.answers.worker]
        # The model of the whole crowd has voiced its doubts already.
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            return {
                name: clone(method).fit(self.answers.take(group == name))
                for name in self.groups.unique()
            }
