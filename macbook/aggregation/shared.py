"""What the models that judge a worker on all labels at once have in common."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from macbook.aggregation.base import LabelFit
from macbook.aggregation.confusion import MAX_CONFUSION_CELLS, ConfusionAggregator
from macbook.aggregation.settings import check_size
from macbook.answers import Answers
from macbook.arrays import Floats

MAX_ANSWER_CELLS = 250_000_000


@dataclass(eq=False)
class Matrices:
    """Confusion matrices that are built only when asked for, since with many classes they are vast.

    ``build`` gives shape (n_workers + 1, true class, answer). The last worker is a newcomer.
    """

    build: Callable[[], Floats]
    n_workers: int
    n_classes: int

    @cached_property
    def parts(self) -> tuple[Floats, Floats]:
        """The known workers' matrices, and the newcomer's."""
        what = f"Confusion matrices for {self.n_workers} workers and {self.n_classes} classes"
        check_size(self.n_workers * self.n_classes**2, MAX_CONFUSION_CELLS, what)
        matrices = self.build()
        return matrices[:-1], matrices[-1]


@dataclass(kw_only=True)
class SharedFit(LabelFit):
    """A label's fit, with the matrices that all labels share."""

    matrices: Matrices

    confusion = property(lambda self: self.matrices.parts[0])
    newcomer = property(lambda self: self.matrices.parts[1])


class SharedAggregator(ConfusionAggregator):
    """An aggregator with one confusion matrix for each worker, whatever the label."""

    def _check_size(self, answers: Answers) -> None:
        cells = max(len(answers), 4 * answers.n_classes) * answers.n_classes
        check_size(cells, MAX_ANSWER_CELLS, f"Weighing every class for each of {answers}")

    def _label_fits(
        self, posterior: Floats, class_shares: Floats, **shared: Any
    ) -> list[SharedFit]:
        """Split a posterior (n_questions, n_classes) and shares (n_labels, n_classes) by label."""
        by_label = posterior.reshape(len(class_shares), -1, posterior.shape[1])
        return [
            SharedFit(posterior=beliefs, class_shares=shares, **shared)
            for beliefs, shares in zip(by_label, class_shares, strict=True)
        ]
