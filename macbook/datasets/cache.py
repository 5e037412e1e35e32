"""Public files: fetched on first use, checked against a pinned checksum, and cached."""

from __future__ import annotations

import os
import shutil
import tomllib
from dataclasses import dataclass
from importlib import resources
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import unquote

import pooch

from macbook.errors import DataUnavailableError, InputError
from macbook.io import write_atomically

CONNECT_SECONDS, READ_SECONDS = 5, 30
RETRIES = 2


@dataclass(frozen=True)
class Source:
    """Where a public file comes from, and the checksum that it must have."""

    address: str
    sha256: str


def _read_sources() -> dict[str, Source]:
    listing = resources.files(__package__).joinpath("sources.toml").read_text(encoding="utf-8")
    return {
        f"{name}/{unquote(PurePosixPath(file['path']).name)}": Source(
            entry["base"] + file["path"], file["sha256"]
        )
        for name, entry in tomllib.loads(listing).items()
        for file in entry["files"]
    }


SOURCES = _read_sources()


def cache_folder() -> Path:
    """The folder that ``MACBOOK_DATA`` names, or else the user's cache folder."""
    return Path(os.environ.get("MACBOOK_DATA") or pooch.os_cache("macbook")).expanduser()


def is_cached(name: str) -> bool:
    """Whether every file of a public set such as ``"scene"`` is in the cache."""
    files = [file for file in SOURCES if file.startswith(f"{name}/")]
    return bool(files) and all((cache_folder() / file).is_file() for file in files)


def fetch(file: str) -> Path:
    """The path of a public file such as ``"scene/scene.xml"``, downloading it if need be.

    A cached file is only ever read, so the cache may be read-only. ``MACBOOK_OFFLINE=1`` forbids
    downloads.
    """
    source, path = SOURCES[file], cache_folder() / file
    if not path.is_file():
        _download(source, path)
    elif pooch.file_hash(str(path)) != source.sha256:
        raise InputError(
            f"{path} is corrupt (its checksum is wrong): delete it, or replace it with "
            f"{source.address}"
        )
    return path


def _download(source: Source, path: Path) -> None:
    def unavailable(cause: str) -> DataUnavailableError:
        return DataUnavailableError(
            f"{path.name} is not cached and {cause}: get {source.address} and save it as {path}"
        )

    if os.environ.get("MACBOOK_OFFLINE", "0") not in ("", "0"):
        raise unavailable("MACBOOK_OFFLINE forbids downloads")
    try:
        # pooch's own file is private to its owner, whereas a copy follows the umask, as a cache
        # that a class shares must.
        with TemporaryDirectory() as scratch:
            listed = {"registry": {path.name: source.sha256}, "urls": {path.name: source.address}}
            fetched = pooch.Pooch(scratch, "", retry_if_failed=RETRIES, **listed).fetch(
                path.name, downloader=pooch.HTTPDownloader(timeout=(CONNECT_SECONDS, READ_SECONDS))
            )
            with write_atomically(path) as draft:
                shutil.copyfile(fetched, draft)
    except InputError as error:
        raise unavailable("the cache folder, which MACBOOK_DATA sets, cannot be written") from error
    except OSError as error:
        raise unavailable("could not be downloaded") from error
    except ValueError as error:
        raise InputError(
            f"The download of {source.address} was corrupt (its checksum is wrong) and was "
            "discarded, so try again."
        ) from error
