import os
from contextlib import ExitStack

import pytest
from hypothesis import settings

from tests.support.server import LiveServer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    # The longest tiers start first, so that no worker is left to finish one alone.
    longest = ["guest", "packaging", "browser", "server"]
    items.sort(key=lambda item: [*longest, item.path.parent.name].index(item.path.parent.name))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped in CI. {report.longrepr[2]}"
    return report


@pytest.fixture
def start_server(tmp_path_factory):
    """Starts real servers, and stops them after the test."""
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(
            LiveServer(tmp_path_factory.mktemp("server"), *args, **options)
        )
