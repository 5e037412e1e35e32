"""Downloading, against a server on loopback."""

import hashlib
import os
import re
import stat
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from macbook.datasets import cache, load_dataset
from macbook.errors import DataUnavailableError, InputError

CONTENTS = b"item,truth\n1,0\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(503 if self.server.requests <= self.server.failures else 200)
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A server that is the only known source, and an empty cache."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.failures, server.body, server.requests = 0, CONTENTS, 0
        server.address = f"http://127.0.0.1:{server.server_port}/toy.csv"
        source = cache.Source(server.address, hashlib.sha256(CONTENTS).hexdigest())
        monkeypatch.setattr(cache, "SOURCES", {"toy/toy.csv": source})
        monkeypatch.setenv("MACBOOK_DATA", str(tmp_path))
        monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("MACBOOK_OFFLINE")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_file_is_downloaded_once(server, tmp_path):
    assert cache.fetch("toy/toy.csv") == cache.fetch("toy/toy.csv") == tmp_path / "toy/toy.csv"
    assert (tmp_path / "toy/toy.csv").read_bytes() == CONTENTS
    assert server.requests == 1


def test_a_corrupt_download_is_discarded(server, tmp_path):
    server.body = CONTENTS[:-2]
    with pytest.raises(InputError, match="corrupt"):
        cache.fetch("toy/toy.csv")
    assert not list(tmp_path.rglob("*.*"))


def test_a_corrupt_file_in_the_cache_is_reported_and_kept(server, tmp_path):
    cache.fetch("toy/toy.csv").write_bytes(b"edited")
    with pytest.raises(InputError, match=r"corrupt.*delete it") as caught:
        cache.fetch("toy/toy.csv")
    assert not isinstance(caught.value, DataUnavailableError)
    assert (tmp_path / "toy/toy.csv").read_bytes() == b"edited"


def test_a_failed_download_says_what_to_put_where(server, tmp_path):
    server.failures = 100
    with pytest.raises(DataUnavailableError) as caught:
        cache.fetch("toy/toy.csv")
    assert f"get {server.address} and save it as {tmp_path / 'toy/toy.csv'}" in str(caught.value)
    assert server.requests == 3


def test_a_passing_failure_is_tried_again(server):
    server.failures = 2
    assert cache.fetch("toy/toy.csv").read_bytes() == CONTENTS


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o002, 0o664), (0o077, 0o600)])
def test_a_cached_file_respects_the_umask(server, umask, mode):
    before = os.umask(umask)
    try:
        assert stat.S_IMODE(cache.fetch("toy/toy.csv").stat().st_mode) == mode
    finally:
        os.umask(before)


def test_offline_means_no_request(server, monkeypatch):
    monkeypatch.setenv("MACBOOK_OFFLINE", "1")
    with pytest.raises(DataUnavailableError, match="MACBOOK_OFFLINE"):
        cache.fetch("toy/toy.csv")
    assert server.requests == 0


def test_an_absent_set_gives_its_address(monkeypatch, tmp_path):
    monkeypatch.setenv("MACBOOK_DATA", str(tmp_path))
    monkeypatch.setenv("MACBOOK_OFFLINE", "1")
    with pytest.raises(DataUnavailableError, match=r"https://\S+/emotions\.arff"):
        load_dataset("emotions")


def test_every_source_is_pinned():
    for source in cache.SOURCES.values():
        assert re.match(r"https://\S+/[0-9a-f]{40}/", source.address)
        assert re.fullmatch("[0-9a-f]{64}", source.sha256)
