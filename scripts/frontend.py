"""The build step that pip runs: it builds the frontend unless the one there is up to date."""

from typing import Any

from hatch_jupyter_builder import is_stale, npm_builder

_SOURCES = ("src", "style", "schema", "package.json", "package-lock.json")


def build_if_stale(target_name: str, version: str, **options: Any) -> None:
    # npm_builder's own check takes only one folder, and needs npm even with nothing to build.
    if any(is_stale("labextension/dist", f"labextension/{source}") for source in _SOURCES):
        npm_builder(target_name, version, **options)
