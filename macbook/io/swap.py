"""Putting several finished drafts in place, so that an old file never stands beside a new one."""

import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from macbook.errors import InputError

_STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@contextmanager
def blaming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Report a failure of the file system in one sentence that names ``path``."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error


def swap(drafts: Mapping[Path, Path], spare: Path, stale: Iterable[Path] = ()) -> None:
    """Replace each key of ``drafts`` by its value, and remove the ``stale`` files.

    The old files move out to the folder ``spare`` before any new one moves in, so even a killed run
    leaves files of one kind. In between, the first file is replaced in a single step, so it is
    never missing and always belongs with the files beside it. A failure undoes every step.
    """
    for target, draft in drafts.items():
        with blaming(target), suppress(FileNotFoundError):
            shutil.copymode(target, draft)
    first, *others = drafts
    (old := spare / ".replaced").mkdir()
    with _signals_postponed():
        undo: list[tuple[Path, Path]] = []
        try:
            for number, target in enumerate([*others, *stale]):
                # On Windows, this fails for a table that is open in a spreadsheet.
                with blaming(target), suppress(FileNotFoundError):
                    os.replace(target, old / str(number))
                    undo.append((old / str(number), target))
            backup = old / "first"
            with blaming(first), suppress(FileNotFoundError):
                shutil.copy2(first, backup, follow_symlinks=False)
            for target, draft in drafts.items():
                with blaming(target):
                    os.replace(draft, target)
                has_backup = target == first and os.path.lexists(backup)
                undo.append((backup, target) if has_backup else (target, draft))
        except BaseException:
            for source, destination in reversed(undo):
                os.replace(source, destination)
            raise


@contextmanager
def _signals_postponed() -> Iterator[None]:
    """Let Ctrl-C, or a request to terminate, take effect only when the block has ended."""
    received: list[int] = []
    try:
        with ExitStack() as restore:
            # Python lets only the main thread set a handler, and cannot restore one set from C.
            if threading.current_thread() is threading.main_thread():
                for stop in _STOP_SIGNALS:
                    if (handler := signal.getsignal(stop)) is not None:
                        restore.callback(signal.signal, stop, handler)
                        signal.signal(stop, lambda number, frame: received.append(number))
            yield
    finally:
        for number in received:
            signal.raise_signal(number)
