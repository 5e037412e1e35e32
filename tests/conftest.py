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


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Skip a test whose public data is absent, unless the cache was named and should hold it."""
    try:
        return (yield)
    except DataUnavailableError as error:
        if "MACBOOK_DATA" in os.environ:
            raise
        pytest.skip(f"public data is absent: {error}")
