"""Every model with every selector: it works, or is refused in a sentence before any run starts."""

import pytest
from sklearn.linear_model import LogisticRegression

from macbook import InputError
from macbook.aggregation import BCC, AutoAggregator
from macbook.crowds.planted import plant_communities
from macbook.datasets import make_multilabel
from macbook.experiments import Method, Settings, ask_and_learn, compare
from macbook.models import CommunityMAC, CommunityWorkers, CrowdClassifier, Learner, VoteClassifier
from macbook.selection import (
    InconsistentQuestions,
    InformativeSelector,
    StagedSelector,
    TeachingSelector,
    most_expert_worker,
    uncertain_questions,
)

DATA = make_multilabel(120, 4, 2, difficulty=0.05, random_state=0)
SETTINGS = Settings(queries=45, every=45, batch_size=15, repeats=1, alpha=0.01, initial_share=0.2)
WITH_KERNEL = {
    "CMAC": CommunityMAC(10),
    "learner": Learner(),
    "aggregator": BCC(),
    "aggregator's class": AutoAggregator,
}
WITHOUT_KERNEL = {
    "MAC": CrowdClassifier(0.01),
    "vote": VoteClassifier(0.01),
    "classifier": LogisticRegression(C=100),
    "both parts": Learner(LogisticRegression(C=100), CommunityWorkers()),
    "function": lambda settings: CrowdClassifier(settings.alpha),
}
MODELS = WITH_KERNEL | WITHOUT_KERNEL
SELECTORS = {
    "random": StagedSelector,
    "MAC's": StagedSelector(InconsistentQuestions(), most_expert_worker),
    "uncertain": StagedSelector(uncertain_questions),
    "informative": InformativeSelector(),
    "teaching": lambda settings: TeachingSelector(),
}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("selector", SELECTORS)
def test_every_pair(model, selector, tmp_path):
    method = Method("mine", MODELS[model], SELECTORS[selector])
    if selector == "teaching" and model in WITHOUT_KERNEL:
        with pytest.raises(InputError, match="mine: TeachingSelector reads leverage and overlap"):
            compare(DATA, ["MV+RD", method], SETTINGS, cache=tmp_path)
        assert not list(tmp_path.iterdir())
    else:
        curve = compare(DATA, method, SETTINGS)
        assert curve["queries"].tolist() == [0, 45]
        assert curve["micro_f1"].iloc[-1] > 0.4
    assert not hasattr(MODELS[model], "answers_")


@pytest.mark.parametrize(
    ("model", "selector", "cause"),
    [
        (object(), StagedSelector(), "A model needs fit"),
        (CrowdClassifier(), "random", "A selector needs"),
    ],
)
def test_what_is_no_part_at_all_is_refused(model, selector, cause):
    with pytest.raises(InputError, match=cause):
        compare(DATA, Method("mine", model, selector), SETTINGS)


@pytest.mark.parametrize("selector", [SELECTORS["MAC's"], TeachingSelector()])
def test_single_label_work_refuses_the_multi_label_selectors(selector):
    crowd = plant_communities(1, n_workers=5, n_tasks=30, answers_per_task=1)
    for model in (BCC().fit(crowd.answers), Learner().fit(crowd.truth[:, None], crowd.answers)):
        with pytest.raises(InputError, match=r"does not offer|is for multi-label"):
            list(ask_and_learn(model, selector, crowd, crowd.answers, queries=1, every=1))
