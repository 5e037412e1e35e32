"""The reference page states the headers and limits that the code has."""

import re
from pathlib import Path

from macbook.aggregation import confusion, pooling
from macbook.campaign import records
from macbook.io import limits
from macbook.io.tables import headers

PAGE = (Path(__file__).parents[2] / "chapters/reference/formats.md").read_text(encoding="utf-8")


def test_every_header_is_listed():
    listed = set(map(headers.header_key, re.findall(r"`([\w ]+)`", PAGE)))
    assert headers.KNOWN - listed == set()


def test_every_limit_is_stated():
    for name, limit in (vars(limits) | vars(records) | vars(confusion) | vars(pooling)).items():
        if name.startswith("MAX_"):
            assert f"| {limit:,} |" in PAGE
