"""Turns what a page shows into a small file that says nothing of this machine."""

from __future__ import annotations

import io
import re
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

# Pixels of a picture for each pixel of the page, so that text stays sharp on any screen.
SCALE = 2
_PRIVATE_FOLDERS = (Path(__file__).parents[2], Path.home(), sys.prefix, tempfile.gettempdir())
_SETTLING_MS = 1500


def take(page: Page, *, below: str | None = None) -> bytes:
    """Return a picture of the window, or of the part that is below the top of a selector."""
    page.mouse.move(0, 0)
    page.wait_for_timeout(_SETTLING_MS)
    folders = "|".join(re.escape(f"{folder}/") for folder in _PRIVATE_FOLDERS)
    if path := re.search(rf"({folders})\S*", page.locator("body").inner_text()):
        raise RuntimeError(f"The picture would show a path of this machine: {path[0]}")
    if below is None:
        return page.screenshot(full_page=True)
    box, window = page.locator(below).bounding_box(), page.viewport_size
    assert box is not None
    assert window is not None
    top = box["y"]
    return page.screenshot(
        clip={"x": 0, "y": top, "width": window["width"], "height": window["height"] - top}
    )


def save(picture: bytes, path: Path) -> None:
    """Store it with a palette of 256 colours, which takes a third of the space."""
    image = Image.open(io.BytesIO(picture)).convert("RGB")
    image.quantize(method=Image.Quantize.MEDIANCUT).save(path, optimize=True)
