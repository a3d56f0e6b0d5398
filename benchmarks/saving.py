"""Which kinds of object survive a save, and how fast it is."""

from __future__ import annotations

import os
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tests.support.holders import add_holders_kernel
from tests.support.saved_objects import COMMON, OF_LARGE_LIBRARIES, round_trip
from tests.support.saving import Saving
from tests.support.server import API, LiveServer

_IMPORTS = "import numpy as np, pandas as pd; import os, time"
_DATA = """
rng = np.random.default_rng(0)
array = rng.random(2**26)
frame = pd.DataFrame({name: rng.random(2**23) for name in "abcdef"})
frame["text"] = pd.Series(["abcdefgh"]).take(np.zeros(2**23, int)).array
"""
_PLAIN = """
def plainly(path, block=np.ones(2**27)):
    began = time.monotonic()
    with open(path, "wb") as file:
        file.write(block); file.flush(); os.fsync(file.fileno())
        written = time.monotonic()
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    reading = time.monotonic()
    read = np.fromfile(path)
    seconds = written - began, time.monotonic() - reading
    os.unlink(path)
    return seconds
"""


def kinds_table(folder: Path) -> Iterator[list[str]]:
    yield ["Outcome", "Kinds", "Which"]
    with LiveServer(folder) as server:
        add_holders_kernel(server)
        outcomes = round_trip(server, COMMON | OF_LARGE_LIBRARIES, "holders")
    for outcome, count in Counter(outcomes.values()).most_common():
        names = [name for name, each in outcomes.items() if each == outcome != "equal"]
        yield [outcome, str(count), ", ".join(names)]


def speed_table(folder: Path, runs: int) -> Iterator[list[str]]:
    yield ["1 GiB", "The same bytes", "As variables", "Ratio"]
    rounds = []
    with LiveServer(folder) as server:
        plain, source, target = (Saving(server, server.start_kernel(f"{n}.ipynb")) for n in "abc")
        for kernel, code in [(plain, _PLAIN), (source, _DATA), (target, "")]:
            kernel.run(f"{_IMPORTS}\n{code}")
        for _ in range(runs):
            writing, reading = plain.run(f"plainly({str(folder / 'plain')!r})")
            began = time.monotonic()
            save, saving = source.save(), time.monotonic() - began
            for path in folder.glob(f"data/*/{save['id']}/*"):
                with path.open() as file:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            target.run("array = frame = rng = None; del array, frame, rng")
            began = time.monotonic()
            assert not target.restore(save["id"])["failed"]
            rounds.append((writing, saving, reading, time.monotonic() - began))
            server.call(f"{API}saved/{save['id']}", "DELETE")
    writing, saving, reading, restoring = map(statistics.median, zip(*rounds, strict=True))
    for name, plainly, ours in [("Save", writing, saving), ("Restore", reading, restoring)]:
        yield [name, f"{plainly:.2f} s", f"{ours:.2f} s", f"{ours / plainly:.2f}"]
