"""Methods: each is a model and a selector under one name."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.utils.validation import has_fit_parameter

from macbook.aggregation.worker_model import WorkerModel
from macbook.errors import InputError
from macbook.experiments.by_class import ByClassModel, ByClassSelector
from macbook.experiments.cycle import CampaignModel, CampaignSelector
from macbook.experiments.plans import PLANS, VoteThenLogistic
from macbook.experiments.settings import Settings
from macbook.models import CommunityMAC, CrowdClassifier, Learner, VoteClassifier
from macbook.plugins import import_object
from macbook.selection import (
    InconsistentQuestions,
    Selector,
    StagedSelector,
    TeachingSelector,
    most_expert_worker,
)
from macbook.selection.protocols import check_pair


@dataclass(frozen=True)
class Method:
    """A name, a model and a selector.

    Parameters
    ----------
    name
    model
        An estimator with ``fit(features, answers, gold)``, ``partial_fit(answers)``,
        ``predict(features)`` and whatever its selector reads. A scikit-learn classifier or an
        aggregator is made one part of a :class:`macbook.models.Learner`.
    selector
        Anything that meets :class:`macbook.selection.Selector`.
    batch_size
        How many queries are made between two updates of the model, unless the settings say.
    scaled
        Whether the model gets each column of the features scaled to [0, 1], as in the paper.

    Notes
    -----
    Either may instead be a class, or a function that makes one from the :class:`Settings`. The
    attributes of the same names are always such functions, and give every run a fresh copy.

    In single-label work a model gets the classes as they are. If it or its selector sets
    ``multilabel_only = True``, it gets each answer as a yes to one class and a no to the others.

    Examples
    --------
    MAC's model, with random questions put to the most expert worker:

    >>> from macbook.experiments import Method
    >>> from macbook.models import CrowdClassifier
    >>> from macbook.selection import StagedSelector, most_expert_worker
    >>> selector = StagedSelector(worker=most_expert_worker)
    >>> mine = Method("MCR+EXPERT", CrowdClassifier(alpha=1.0), selector)
    """

    name: str
    model: Any
    selector: Any
    batch_size: int = field(default=1, kw_only=True)
    scaled: bool = field(default=True, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", _Maker.of(self.model, as_model))
        object.__setattr__(self, "selector", _Maker.of(self.selector))

    def parts(self, settings: Settings, multilabel: bool = True) -> tuple[Any, Selector[Any]]:
        """A fresh model and selector, or an error if they cannot work together."""
        try:
            model, selector = self.model(settings), self.selector(settings)
            check_pair(model, selector, fitted=False)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error
        if multilabel or not any(getattr(p, "multilabel_only", False) for p in (model, selector)):
            return model, selector
        return ByClassModel(model), ByClassSelector(selector)


@dataclass(frozen=True)
class _Maker:
    """A function of the settings, whichever way a part was given."""

    given: Any = field(hash=False)
    adapt: Callable[[Any], Any] | None

    @classmethod
    def of(cls, given: Any, adapt: Callable[[Any], Any] | None = None) -> "_Maker":
        return given if isinstance(given, cls) else cls(given, adapt)

    def __call__(self, settings: Settings) -> Any:
        if isinstance(self.given, type):
            takes_settings = "settings" in inspect.signature(self.given).parameters
            part = self.given(settings) if takes_settings else self.given()
        elif callable(self.given) and not any(hasattr(self.given, m) for m in ("fit", "select")):
            part = self.given(settings)
        else:
            part = clone(self.given, safe=False)
        return self.adapt(part) if self.adapt else part


def as_model(part: Any) -> Any:
    """``part`` as something that the loop can run."""
    if isinstance(part, WorkerModel):
        part = Learner(workers=part)
    elif isinstance(part, BaseEstimator) and is_classifier(part) and not _reads_answers(part):
        part = Learner(classifier=part)
    if isinstance(part, Learner):
        part.check_parts()
    if lacking := [name for name in ("fit", "partial_fit", "predict") if not hasattr(part, name)]:
        raise InputError(f"A model needs {' and '.join(lacking)}, which {part!r} lacks.")
    return part


def _reads_answers(estimator: BaseEstimator) -> bool:
    return any(has_fit_parameter(estimator, name) for name in ("answers", "gold"))


def _crowd_with_code(settings: Settings) -> CrowdClassifier:
    return CrowdClassifier(settings.alpha, settings.n_neighbors)


def _crowd_alone(settings: Settings) -> CrowdClassifier:
    return CrowdClassifier(settings.alpha, n_neighbors=0)


def _vote_with_code(settings: Settings) -> VoteClassifier:
    return VoteClassifier(settings.alpha, settings.n_neighbors)


def _vote_alone(settings: Settings) -> VoteClassifier:
    return VoteClassifier(settings.alpha, n_neighbors=0)


def _active_expert(settings: Settings) -> Selector:
    return StagedSelector(InconsistentQuestions(settings.xi), most_expert_worker)


def _active_anyone(settings: Settings) -> Selector:
    return StagedSelector(InconsistentQuestions(settings.xi))


_FROM_THE_PAPER = (
    Method("MAC", _crowd_with_code, _active_expert),
    Method("MCR+RD", _crowd_with_code, StagedSelector()),
    Method("MV+ACT", _vote_with_code, _active_anyone),
    Method("MV+RD", _vote_with_code, StagedSelector()),
    Method("SCR+ACT", _crowd_alone, _active_expert),
    Method("SCR+RD", _crowd_alone, StagedSelector()),
    Method("SMV+ACT", _vote_alone, _active_anyone),
    Method("SMV+RD", _vote_alone, StagedSelector()),
)
PAPER_METHODS = tuple(method.name for method in _FROM_THE_PAPER)
METHODS = {method.name: method for method in _FROM_THE_PAPER}
METHODS["CMAC"] = Method("CMAC", CommunityMAC(), TeachingSelector())

ROUND = 100
"""The batch size of the methods that are fitted afresh in each round, as a user would fit them."""

METHODS |= {
    name: Method(name, VoteThenLogistic(), selector, batch_size=ROUND, scaled=False)
    for name, selector in PLANS.items()
}
METHODS["default"] = Method(
    "default", CampaignModel, CampaignSelector, batch_size=ROUND, scaled=False
)


def find_method(method: str | Method) -> Method:
    """The method of that name, in any letter case, or a user's own at ``package.module:name``.

    That may be a :class:`Method`; a selector, which gets CMAC's model; or a model, which gets
    MAC's selector. A :class:`Method` passes through.
    """
    if isinstance(method, Method):
        return method
    name = str(method).strip()
    if ":" in name:
        found = import_object(name)
        if isinstance(found, Method):
            return found
        if hasattr(found, "select"):
            return Method(name, CommunityMAC(), found)
        if hasattr(found, "fit"):
            return Method(name, found, _active_expert)
        raise InputError(f"{name} is not a Method, a model or a selector.")
    known = {key.casefold(): each for key, each in METHODS.items()}
    if name.casefold() not in known:
        raise InputError(
            f"There is no method {method!r}; choose from {', '.join(METHODS)}, or name "
            "your own as package.module:name."
        )
    return known[name.casefold()]
