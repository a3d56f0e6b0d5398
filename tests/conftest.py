import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.server import LiveServer

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
QUICK_START = str(Path(__file__).parent / "support/quick_start")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [QUICK_START, os.getenv("PYTHONPATH")]))


# What needs neither /proc nor Unix, and so runs on macOS and Windows too.
PORTABLE = (
    *("test_model", "test_declared", "test_parser_properties", "test_forecast", "test_history"),
    *("test_breakdown", "test_guard_growth", "test_sampler", "test_shares", "test_last_state"),
    *("test_routes", "test_guard_headroom", "test_contract", "test_server", "test_windows"),
    "test_guard_rules",
)


def pytest_addoption(parser):
    parser.addoption("--portable", action="store_true", help="only what runs on any system")


def pytest_ignore_collect(collection_path, config):
    if config.getoption("--portable") and collection_path.name.startswith("test_"):
        return collection_path.stem not in PORTABLE or collection_path.parent.name in (
            "server",
            "slow",
        )
    return None


def pytest_collection_modifyitems(items):
    # The longest tiers start first, so that no worker is left to finish one alone.
    longest = ["guest", "browser", "server"]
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
