"""Counts in sentences."""


def counted(n: int, noun: str, plural: str | None = None) -> str:
    """``n`` and its noun.

    Examples
    --------
    >>> counted(1, "task"), counted(1200, "class", "classes")
    ('1 task', '1,200 classes')
    """
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"
