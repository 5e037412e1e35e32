"""The errors and doubts that a user, rather than a bug, can cause."""

__all__ = ["DataUnavailableError", "InputError", "InputWarning"]


class InputError(ValueError):
    """A file, array or setting cannot be used. The message is one sentence that names the cause."""


class DataUnavailableError(InputError):
    """A public data set is not in the cache and could not be downloaded."""


class InputWarning(UserWarning):
    """The input was used, but perhaps not as meant. The message names the cause and the remedy."""
