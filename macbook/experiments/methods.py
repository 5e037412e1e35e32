"""Methods: each is a model and a selector under one name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from macbook.errors import InputError
from macbook.experiments.settings import Settings
from macbook.models import CommunityMAC, CrowdClassifier, VoteClassifier
from macbook.selection import (
    InconsistentQuestions,
    Selector,
    StagedSelector,
    TeachingSelector,
    most_expert_worker,
)


@dataclass(frozen=True)
class Method:
    """A name, and two functions that make a fresh model and selector from the settings.

    The model needs ``fit(features, answers, gold)``, ``partial_fit(answers)`` and
    ``predict(features)``, and whatever its selector reads.

    Examples
    --------
    MAC's model, with random questions put to the most expert worker:

    >>> selector = StagedSelector(worker=most_expert_worker)
    >>> mine = Method("MCR+EXPERT", METHODS["MAC"].model, lambda settings: selector)
    """

    name: str
    model: Callable[[Settings], Any]
    selector: Callable[[Settings], Selector]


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


def _random(settings: Settings) -> Selector:
    return StagedSelector()


def _community_mac(settings: Settings) -> CommunityMAC:
    return CommunityMAC()


def _teaching(settings: Settings) -> Selector:
    return TeachingSelector()


_FROM_THE_PAPER = (
    Method("MAC", _crowd_with_code, _active_expert),
    Method("MCR+RD", _crowd_with_code, _random),
    Method("MV+ACT", _vote_with_code, _active_anyone),
    Method("MV+RD", _vote_with_code, _random),
    Method("SCR+ACT", _crowd_alone, _active_expert),
    Method("SCR+RD", _crowd_alone, _random),
    Method("SMV+ACT", _vote_alone, _active_anyone),
    Method("SMV+RD", _vote_alone, _random),
)
PAPER_METHODS = tuple(method.name for method in _FROM_THE_PAPER)
METHODS = {method.name: method for method in _FROM_THE_PAPER}
METHODS["CMAC"] = Method("CMAC", _community_mac, _teaching)


def find_method(method: str | Method) -> Method:
    """The method of that name, in any letter case. A :class:`Method` passes through."""
    if isinstance(method, Method):
        return method
    name = str(method).strip().upper()
    if name not in METHODS:
        raise InputError(f"There is no method {method!r}; choose from {', '.join(METHODS)}.")
    return METHODS[name]
