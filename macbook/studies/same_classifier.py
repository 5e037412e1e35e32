"""The paper's methods with CMAC's classifier, which leaves only their handling of the crowd."""

from functools import partial

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from macbook.answers import Answers
from macbook.arrays import Floats, Ints
from macbook.experiments import METHODS, Method, Settings
from macbook.models import MAC, KernelFeatures, Learner, VoteClassifier
from macbook.models.parts import CERTAIN

# At λ = 1 this gives the weights about the prior variance that CMAC learns for itself.
_FEATURE_SCALE = 3.0


class PaperWorkers:
    """One of the paper's learners, run on CMAC's kernel features, as a worker model.

    MAC's evidence is Eq. 7 without the prior. A vote's is certainty, as in the paper.
    """

    def __init__(self, model: MAC | VoteClassifier) -> None:
        scale = FunctionTransformer(partial(np.multiply, _FEATURE_SCALE))
        self.model = model.set_params(feature_map=make_pipeline(KernelFeatures(), scale))

    def start(self, features: Floats, answers: Answers, gold: Ints) -> Floats:
        self.model.fit(features, answers, answers.decode_gold(gold))
        return self._evidence()

    def revise(self, answers: Answers, gold: Ints, prior: Floats) -> Floats:
        """The paper's learners judge the workers against a classifier of their own."""
        return self._evidence()

    def hear(self, answers: Answers, new: Answers) -> Floats:
        self.model.partial_fit(new)
        return self._evidence()

    def confusion(self, task: int, label: int) -> Floats:
        return self.model.confusion(task, label)

    def _evidence(self) -> Floats:
        model = self.model
        if not isinstance(model, MAC):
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
