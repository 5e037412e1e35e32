"""Learning from crowds: merge noisy answers, and choose what to ask next.

Start at :mod:`macbook.campaign` for your own crowd, :mod:`macbook.aggregation` to merge answers,
or :mod:`macbook.experiments` to compare methods.
"""

from importlib.metadata import version

from macbook.answers import Answers
from macbook.errors import DataUnavailableError, InputError, InputWarning

__version__ = version("macbook")
__all__ = ["Answers", "DataUnavailableError", "InputError", "InputWarning"]
