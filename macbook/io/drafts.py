"""Hidden folders in which files are written before they take their place.

A run locks its drafts. The operating system frees the lock however the run ends, so drafts that are
not locked were left by a run that was killed, and can be removed.
"""

import os
import shutil
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = ".draft-macbook-"


@contextmanager
def draft_folder(target: Path) -> Iterator[Path]:
    """Yield an empty folder for the drafts of ``target``, once no other run is writing it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    # A rename is atomic only within one file system, so the drafts lie beside their target. The
    # checksum stands for the target's name, which may be too long to take a prefix.
    home = target.with_name(f"{_PREFIX}{zlib.crc32(os.fsencode(target.name)):08x}")
    with _claimed(home, wait=True):
        # Not a temporary folder, which is private: on Windows a file keeps the permissions of the
        # folder in which it was made, and colleagues could not open the results.
        (folder := home / "drafts").mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def remove_dead_drafts(folder: Path) -> None:
    """Remove the drafts that killed runs left in ``folder``, whichever files they were for."""
    for home in folder.glob(f"{_PREFIX}*"):
        # The lock of a living run raises TimeoutError, which is an OSError.
        with suppress(OSError), _claimed(home, wait=False):
            pass


@contextmanager
def _claimed(home: Path, *, wait: bool) -> Iterator[None]:
    """Lock the folder ``home`` and clear it of earlier drafts; afterwards, remove it."""
    lock = FileLock(home / "lock", blocking=wait)
    while not lock.is_locked:
        with suppress(FileExistsError):
            home.mkdir()
        # The run that holds the lock removes the folder as it ends, perhaps at this very moment.
        with suppress(FileNotFoundError, FileExistsError):
            if not stat.S_ISDIR(home.lstat().st_mode):
                raise OSError(f"{home} is in the way")
            lock.acquire()
    try:
        for leftover in home.glob("*/"):
            shutil.rmtree(leftover, ignore_errors=True)
        yield
    finally:
        # Once released, the file may be another run's lock, so it is deleted first. Windows does
        # not allow that, and there filelock deletes it.
        with suppress(OSError):
            os.unlink(lock.lock_file)
        lock.release()
        with suppress(OSError):
            home.rmdir()
