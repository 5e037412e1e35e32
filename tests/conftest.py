"""Shared test set-up."""

import os

import matplotlib
import pytest
from threadpoolctl import threadpool_limits

from macbook.errors import DataUnavailableError

# No test reaches for the public addresses: data that is not cached counts as absent.
os.environ["MACBOOK_OFFLINE"] = "1"
matplotlib.use("Agg")
threadpool_limits(1)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Whatever needs the rendered book or a browser is an integration test.

    Those tests run in one process, so that the book is rendered once.
    """
    for item in items:
        if {"site", "browser"} & set(getattr(item, "fixturenames", ())):
            item.add_marker(pytest.mark.integration)
            item.add_marker(pytest.mark.xdist_group("site"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Skip a test whose public data is absent. Only ``.ci/run`` insists that none is skipped."""
    try:
        return (yield)
    except DataUnavailableError as error:
        pytest.skip(f"public data is absent: {error}")
