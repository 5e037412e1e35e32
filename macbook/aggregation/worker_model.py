"""What a model of the workers finds, and what a learner asks of it."""

from dataclasses import dataclass, field
from typing import Any, Self

from sklearn.base import BaseEstimator

from macbook.aggregation.confusion import diagonals
from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.fitted import Fitted


@dataclass(kw_only=True)
class WorkerFit:
    """What :meth:`Aggregator.fit_questions` returns.

    Attributes
    ----------
    posterior : array (n_questions, n_classes)
    class_shares : array (n_classes,)
        How common each class is. A model that pools the labels gives a row for each.
    confusion : array (n_workers, true class, answer)
    recall : array (n_workers, true class), optional
        The diagonals of ``confusion``. With many classes the matrices are vast, so a model may give
        these alone. Its matrices are then built only when they are asked for.
    newcomer : array (true class, answer), optional
        What to expect of a worker who has not been seen; by default the mean of the others.
    bounds : list of float, optional
        The objective after each iteration.
    converged : bool, optional
    """

    posterior: Floats
    class_shares: Floats
    confusion: Any = None
    recall: Any = None
    newcomer: Any = None
    bounds: list[float] = field(default_factory=list)
    converged: bool = True

    def __post_init__(self) -> None:
        if self.recall is None:
            self.recall = diagonals(self.confusion)
        if self.newcomer is None and self.confusion is not None:
            self.newcomer = self.confusion.sum(axis=0) / max(len(self.confusion), 1)


class WorkerModel(Fitted, BaseEstimator):
    """The part of a :class:`macbook.models.Learner` that turns answers into evidence.

    It keeps the learner's ``answers_`` and ``gold_``. Every aggregator is one.
    """

    def fit(self, answers: Any, gold: Any = None) -> Self:
        """Forget all, and take in the answers. One that has a parameter ``features`` gets them."""
        raise NotImplementedError

    def partial_fit(self, answers: Any) -> Self:
        """Add answers, as cheaply as the model allows."""
        raise NotImplementedError

    def refit(self, prior: Floats) -> Self:
        """Judge the workers anew, against a ``prior`` of shape (n_questions, n_classes)."""
        raise NotImplementedError

    def log_likelihood(self, answers: Answers | None = None) -> Floats:
        """What the answers say of each question, shape (n_questions, true class).

        Each row is right up to a constant, and zero where there is no answer. By default these are
        all the answers seen. Otherwise they are some of those, judged by themselves.
        """
        raise NotImplementedError

    def shares(self) -> Floats:
        """How common each class is, shape (n_labels, n_classes)."""
        raise NotImplementedError

    def on_its_own(self) -> Any:
        """This model if it can merge answers with no classifier, and otherwise None."""
        return None
