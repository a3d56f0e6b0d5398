"""Retakes the pictures in docs/images: all of them, or those that are named."""

from __future__ import annotations

import argparse
import io
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

from tests.support.browser import chromium

from . import hub, notebooks
from .picture import SCALE, save

IMAGES = Path(__file__).parents[2] / "docs/images"
SCENES = {
    "saved": notebooks.saved,
    "memory-is-full": notebooks.memory_is_full,
    "my-kernel-died": notebooks.my_kernel_died,
    "it-is-slow": notebooks.it_is_slow,
    "running-line": notebooks.running_line,
    "fit-your-code": notebooks.fit_your_code,
    "panel": notebooks.panel,
    "hub": hub.overview,
}


def retake(name: str, folder: Path, *, dark: bool) -> None:
    started, path, logs = time.monotonic(), folder / f"{name}.png", io.StringIO()
    with chromium() as browser, tempfile.TemporaryDirectory() as scratch:
        page = browser.new_page(device_scale_factor=SCALE, color_scheme="dark" if dark else "light")
        try:
            with redirect_stdout(logs):
                save(SCENES[name](page, Path(scratch)), path)
        except Exception:
            print(logs.getvalue())
            raise
    print(f"{path.name}: {path.stat().st_size // 1000} kB, {time.monotonic() - started:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(prog="make screenshots", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SCENES))
    parser.add_argument("--into", type=Path, default=IMAGES, metavar="FOLDER")
    parser.add_argument("--dark", action="store_true", help="use the dark theme")
    arguments = parser.parse_args()
    names = [Path(name).stem for name in arguments.names]
    if unknown := [name for name in names if name not in SCENES]:
        parser.error(f"There is no picture called {unknown[0]}. Choose from {', '.join(SCENES)}.")
    arguments.into.mkdir(parents=True, exist_ok=True)
    for name in names or SCENES:
        retake(name, arguments.into, dark=arguments.dark)


if __name__ == "__main__":
    main()
