"""A sign of life during long work."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

_QUIET_SECONDS = 2.0


def is_watched() -> bool:
    """Whether stderr is a terminal. In a log or a pipe, a running clock is only clutter."""
    return sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def working(doing: str, show: bool = True) -> Iterator[None]:
    """Once the block has lasted two seconds, show what it is doing and a running clock on stderr.

    A fit does not know how many iterations it will need, so there is no bar to fill.
    """
    if not (show and is_watched()):
        yield
        return
    finished = threading.Event()
    with tqdm(desc=doing, bar_format="{desc} [{elapsed}]", delay=_QUIET_SECONDS) as line:

        def tick() -> None:
            while not finished.wait(_QUIET_SECONDS / 2):
                line.update()

        clock = threading.Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield
        finally:
            finished.set()
            clock.join()
