"""The paper's methods with CMAC's classifier, which leaves only their handling of the crowd."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from macbook.answers import UNKNOWN, Answers
from macbook.arrays import Floats, Ints
from macbook.experiments import METHODS, Method, Settings
from macbook.models import CrowdClassifier, KernelFeatures
from macbook.models.kernel_classifier import KernelClassifier

# At λ = 1 this gives the weights about the prior variance that CMAC learns for itself.
_FEATURE_SCALE = 3.0


class WithCmacClassifier:
    """One of the paper's learners, whose view of the answers trains CMAC's classifier.

    The learner runs on CMAC's kernel features, and its selector reads it as usual. To predict, its
    evidence goes to the very classifier and decision rule that CMAC uses. A crowd model's evidence
    is Eq. 7 without the prior. A vote's is certainty, as in the paper.
    """

    def __init__(self, learner: Any) -> None:
        scale = FunctionTransformer(partial(np.multiply, _FEATURE_SCALE))
        self.learner = learner.set_params(feature_map=make_pipeline(KernelFeatures(), scale))

    def fit(self, features: Floats, answers: Answers, gold: Any = None) -> Self:
        """As the learner's."""
        self.learner.fit(features, answers, gold)
        self.classifier = KernelClassifier(features, answers.n_labels)
        self.cardinality_, self.expertise = self.learner.cardinality_, self.learner.expertise
        return self

    def partial_fit(self, answers: Answers) -> Self:
        """As the learner's."""
        self.learner.partial_fit(answers)
        return self

    @property
    def posterior_(self) -> Floats:
        """The learner's own."""
        return self.learner.posterior_

    def predict(self, features: Floats) -> Ints:
        """Bring CMAC's classifier up to date, and apply its decision rule."""
        gold = self.learner.gold_
        evidence = np.where(gold == UNKNOWN, self._evidence(), np.where(gold, np.inf, -np.inf))
        self.classifier.evidence = evidence
        self.classifier.refit(np.flatnonzero(evidence.any(axis=1)))
        probability = self.classifier.predict_proba(features)
        return (probability > self.classifier.threshold()).astype(np.intp)

    def _evidence(self) -> Floats:
        learner = self.learner
        if not isinstance(learner, CrowdClassifier):
            no, yes = learner.answers_.counts().transpose(2, 0, 1)
            return np.select([yes > no, yes < no], [np.inf, -np.inf])
        columns = []
        for label in range(learner.answers_.n_labels):
            data, weights = learner.label_data(label), learner.label_weights(label)
            scores = data.annotator_features @ weights.annotators.T
            columns.append((data.answers * scores).sum(axis=1))
        return np.transpose(columns)


def _wrapped(name: str, settings: Settings) -> WithCmacClassifier:
    return WithCmacClassifier(METHODS[name].model(settings))


def with_cmac_classifier(name: str) -> Method:
    """The paper's method of that name, given CMAC's classifier and decision rule."""
    return Method(name, partial(_wrapped, name), METHODS[name].selector)
