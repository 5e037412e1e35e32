"""Sizes past which input is refused, so that what is accepted fits in 6 GB of memory."""

from macbook.errors import InputError

MAX_BYTES = 1_000_000_000
MAX_TEXT_BYTES = 500_000_000
MAX_JSON_BYTES = 200_000_000
MAX_NUMBERS = 100_000_000
MAX_CELLS = 50_000_000
MAX_COLUMNS = 100_000
MAX_ANSWERS = 10_000_000
MAX_CLASSES = 1_000


def check_limit(size: int, limit: int, subject: str, unit: str) -> None:
    """Refuse a ``subject`` that holds more than ``limit`` of some ``unit``."""
    if size > limit:
        raise InputError(f"{subject}: {size:,} {unit} are more than the limit of {limit:,}.")
