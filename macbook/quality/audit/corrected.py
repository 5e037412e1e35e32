"""The workers as they look once a model's posterior has been corrected."""

import pandas as pd
from sklearn.utils.metaestimators import available_if

from macbook.aggregation.confusion import normalised
from macbook.arrays import Floats, Ints, totals
from macbook.fitted import Fitted
from macbook.posterior import Posterior, clamp
from macbook.quality.counts import confusion_counts


class Corrected(Fitted):
    """A fitted ``model`` with another posterior.

    Parameters
    ----------
    model
    probabilities : array (n_questions, n_classes)
    known : int array (n_questions,)
        True classes, or ``UNKNOWN``. They overrule the probabilities, and become ``gold_``.
    """

    def __init__(self, model: Fitted, probabilities: Floats, known: Ints) -> None:
        self.model, self.answers_, self.scores_ = model, model.answers_, model.scores_
        self.gold_ = known.reshape(model.gold_.shape)
        self.beliefs_ = Posterior(self.answers_, clamp(probabilities.copy(), known), known)
        self.assumes_independence = model.assumes_independence
        self._matrices: dict[int, Floats] = {}

    def workers_table(self) -> pd.DataFrame:
        """The model's table, with each ``accuracy`` measured against the corrected labels."""
        table, answers = self.model.workers_table(), self.answers_
        right = self.beliefs_.probabilities[answers.question, answers.value]
        hits = totals(answers.worker, right, answers.n_workers)
        # One answer's worth of the model's view settles the workers who have given none.
        table["accuracy"] = (hits + table["accuracy"]) / (table["answers"] + 1)
        return table

    def confusion(self, task: int, label: int = 0) -> Floats:
        """How each worker answers, by these beliefs, shape (n_workers, true class, answer)."""
        if label not in self._matrices:
            counts = confusion_counts(self.answers_.for_label(label), self.beliefs_.of_label(label))
            self._matrices[label] = normalised(counts)
        return self._matrices[label]

    @available_if(lambda self: hasattr(self.model, "leverage"))
    def leverage(self) -> Floats:
        """The learner's own, since a correction does not change what its classifier knows."""
        return self.model.leverage()  # type: ignore[attr-defined]

    @available_if(lambda self: hasattr(self.model, "overlap"))
    def overlap(self, label: int, task: int, others: Ints) -> Floats:
        """The learner's own, likewise."""
        return self.model.overlap(label, task, others)  # type: ignore[attr-defined]
