from tests.browser.conftest import browser, page  # noqa: F401

# Only test_ray.py may start those, inside its namespaces.
collect_ignore = ["with_ray"]
