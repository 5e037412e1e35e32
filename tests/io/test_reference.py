"""The reference page states the headers and limits that the code has."""

import re
from pathlib import Path

from macbook.io import headers, limits

PAGE = (Path(__file__).parents[2] / "chapters/reference/formats.md").read_text(encoding="utf-8")


def test_every_header_is_listed():
    listed = set(map(headers.header_key, re.findall(r"`([\w ]+)`", PAGE)))
    assert headers.KNOWN - listed == set()


def test_every_limit_is_stated():
    for name, limit in vars(limits).items():
        if name.startswith("MAX_"):
            assert f"| {limit:,} |" in PAGE
