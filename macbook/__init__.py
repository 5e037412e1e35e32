"""Learning from crowds: merge noisy answers, and choose what to ask next.

Start at :mod:`macbook.campaign` for your own crowd, :mod:`macbook.aggregation` to merge answers,
or :mod:`macbook.experiments` to compare methods.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from macbook.errors import DataUnavailableError, InputError, InputWarning

if TYPE_CHECKING:
    from macbook.answers import Answers
    from macbook.posterior import Posterior

__all__ = ["Answers", "DataUnavailableError", "InputError", "InputWarning", "Posterior"]


def __getattr__(name: str) -> Any:
    # Imported on demand, so that `macbook --help` does not wait for pandas.
    if name == "__version__":
        from importlib.metadata import version

        return version("macbook")
    if name in ("Answers", "answers"):
        module = import_module("macbook.answers")
        return module.Answers if name == "Answers" else module
    if name == "Posterior":
        return import_module("macbook.posterior").Posterior
    raise AttributeError(f"module 'macbook' has no attribute {name!r}")
