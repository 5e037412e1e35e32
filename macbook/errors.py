"""The errors and doubts that a user, rather than a bug, can cause."""

import inspect
import warnings
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

__all__ = ["DataUnavailableError", "InputError", "InputWarning"]


class InputError(ValueError):
    """A file, array or setting cannot be used. The message is one sentence that names the cause."""


class DataUnavailableError(InputError):
    """A public data set is not in the cache and could not be downloaded."""


class InputWarning(UserWarning):
    """The input was used, but perhaps not as meant. The message names the cause and the remedy."""


def warn(message: str) -> None:
    """Issue an :class:`InputWarning` that points at the user's own line."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("macbook.", "functools")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InputWarning, stacklevel=level)


def _as_keyword(name: str, value: Any) -> str:
    return f"the option {name}" if value is None else f"{name}={value!r}"


SPELLING: ContextVar[Callable[[str, Any], str]] = ContextVar("spelling", default=_as_keyword)
"""How options are written in messages. The command line sets it, to get flags."""


def option(name: str, value: Any = None) -> str:
    """An option as its user would type it, for a message's advice.

    Examples
    --------
    >>> option("layout", "wide")
    "layout='wide'"
    """
    return SPELLING.get()(name, value)
