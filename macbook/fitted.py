"""What aggregators, learners and audits have in common once they are fitted."""

from collections.abc import Sequence

import pandas as pd

from macbook.answers import Answers
from macbook.arrays import Bools, Floats, Ints
from macbook.posterior import Posterior


class Fitted:
    """All that selectors, audits and reports read of a model, so that none asks for its class."""

    answers_: Answers
    gold_: Ints
    beliefs_: Posterior

    # Where each class lies, if the model takes the classes for a scale.
    scores_: Floats | None = None
    # The correlation of errors within each named group, if the model measures it.
    group_correlation_: pd.Series | None = None
    warnings_: Sequence[str] = ()
    converged_ = True

    # A vote's shares are counts, and say nothing of how sure one may be.
    is_vote = False
    # A model that takes the workers to be independent is far too sure on a real crowd.
    assumes_independence = False
    # Whether its answers are to be read as ratings.
    takes_ratings = False
    # Whether its queries should teach a classifier, as opposed to settling the tasks' own labels.
    asks_to_teach = False

    @property
    def posterior_(self) -> Floats:
        """The probability of each class, or of yes for each label."""
        return self.beliefs_.array

    @property
    def ties_(self) -> Bools:
        """Where the best classes are equally likely."""
        return self.beliefs_.ties

    @property
    def uses_features(self) -> bool:
        """Whether the labels of tasks that have no answer follow from their features."""
        return False

    def labels_table(self) -> pd.DataFrame:
        """The merged labels, with ties flagged in the column ``tie``.

        The other columns are ``task, label, confidence`` and ``p_CLASS`` for each class, or in
        multi-label work ``task, label, answer, probability``. With a rating for each label they
        are ``task, label, answer, confidence`` and ``p_GRADE``. A model of a scale adds the
        ``expected`` grade, with a 90% interval from ``expected_low`` to ``expected_high``.
        """
        return self.beliefs_.table(self.scores_)

    def workers_table(self) -> pd.DataFrame:
        """``worker, answers, accuracy``, and whatever else the model knows of each."""
        raise NotImplementedError

    def confusion(self, task: int, label: int = 0) -> Floats:
        """How each worker would answer this question, shape (n_workers, true class, answer)."""
        raise NotImplementedError

    def notes(self) -> list[str]:
        """Sentences for a summary, on what the fit found."""
        return []
