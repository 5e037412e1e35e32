"""The paper's methods with CMAC's classifier, which leaves only their handling of the crowd."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from macbook.aggregation.worker_model import WorkerModel
from macbook.answers import Answers
from macbook.arrays import Floats
from macbook.experiments import METHODS, Method, Settings
from macbook.models import CrowdClassifier, KernelFeatures, Learner, VoteClassifier
from macbook.models.parts import CERTAIN

# At λ = 1 this gives the weights about the prior variance that CMAC learns for itself.
_FEATURE_SCALE = 3.0


class PaperWorkers(WorkerModel):
    """One of the paper's learners, run on CMAC's kernel features, as a worker model.

    MAC's evidence is Eq. 7 without the prior. A vote's is certainty, as in the paper.
    """

    def __init__(self, model: CrowdClassifier | VoteClassifier) -> None:
        self.model = model

    def fit(self, answers: Answers, gold: Any = None, features: Any = None) -> Self:
        scale = FunctionTransformer(partial(np.multiply, _FEATURE_SCALE))
        self.model.set_params(feature_map=make_pipeline(KernelFeatures(), scale))
        self.model.fit(features, answers, gold)
        self.answers_, self.gold_ = self.model.answers_, self.model.gold_
        return self

    def partial_fit(self, answers: Answers) -> Self:
        self.answers_ = self.model.partial_fit(answers).answers_
        return self

    def refit(self, prior: Floats) -> Self:
        """The paper's learners judge the workers against a classifier of their own."""
        return self

    def confusion(self, task: int, label: int = 0) -> Floats:
        return self.model.confusion(task, label)

    def log_likelihood(self, answers: Answers | None = None) -> Floats:
        log_odds = self._log_odds().ravel()
        return np.column_stack([np.zeros_like(log_odds), log_odds])

    def _log_odds(self) -> Floats:
        model = self.model
        if not isinstance(model, CrowdClassifier):
            no, yes = model.answers_.counts().transpose(2, 0, 1)
            return CERTAIN * np.sign(yes - no)
        columns = []
        for label in range(model.answers_.n_labels):
            data, weights = model.label_data(label), model.label_weights(label)
            scores = data.annotator_features @ weights.annotators.T
            columns.append((data.answers * scores).sum(axis=1))
        return np.transpose(columns)


def _learner(name: str, settings: Settings) -> Learner:
    return Learner(workers=PaperWorkers(METHODS[name].model(settings)), weigh_features=False)


def with_cmac_classifier(name: str) -> Method:
    """The paper's method of that name, given CMAC's classifier and decision rule."""
    return Method(name, partial(_learner, name), METHODS[name].selector)
