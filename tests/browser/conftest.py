import pytest

from tests.support.browser import chromium
from tests.support.fixtures import server  # noqa: F401
from tests.support.tiers import require


@pytest.fixture(scope="module")
def browser():
    require("browser", "chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    errors = []
    page.on("pageerror", lambda error: errors.append(error.stack))
    yield page
    page.close()
    assert [error for error in errors if "jupyter-resource-monitor" in (error or "")] == []
