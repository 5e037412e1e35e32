"""Users' files in, result tables out."""

from macbook.io.atomic import write_atomically

__all__ = ["write_atomically"]
