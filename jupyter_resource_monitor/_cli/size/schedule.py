"""Runs notebooks side by side, as far as memory allows."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

from tqdm import tqdm

from ..._common.units import MIB
from ..._sampling.single_sample import observe_once
from .result import Result
from .run import Run

_LEAST_EXPECTED = 256 * MIB


def run_all(
    paths: Sequence[Path], jobs: int, make_run: Callable[[Path, Callable[[float], None]], Run]
) -> list[Result]:
    waiting, results = deque(paths), dict[Path, Result]()
    running: dict[Future[Result], Run] = {}
    had_company: set[Path] = set()
    must_run_alone: set[Path] = set()
    progress: dict[Path, float] = {}
    biggest = _LEAST_EXPECTED

    def may_start(path: Path) -> bool:
        company = {run.path for run in running.values()}
        return not company or (
            len(company) < jobs
            and must_run_alone.isdisjoint({path, *company})
            and _has_room(running.values(), biggest)
        )

    style = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}]"
    with (
        ThreadPoolExecutor(jobs) as pool,
        tqdm(total=len(paths), bar_format=style, disable=None, leave=False) as bar,
    ):
        try:
            while waiting or running:
                biggest = max([biggest, *(run.peak_memory for run in running.values())])
                while waiting and may_start(waiting[0]):
                    path = waiting.popleft()
                    run = make_run(path, partial(progress.__setitem__, path))
                    running[pool.submit(run.execute)] = run
                    if len(running) > 1:
                        had_company.update(each.path for each in running.values())
                for future in wait(running, timeout=0.25, return_when=FIRST_COMPLETED).done:
                    run = running.pop(future)
                    biggest = max(biggest, run.peak_memory)
                    # Needs are known only once seen, so the kill may be a neighbour's fault.
                    if run.killed_from_outside and run.path in had_company - must_run_alone:
                        must_run_alone.add(run.path)
                        waiting.append(run.path)
                    else:
                        results[run.path], progress[run.path] = future.result(), 1
                bar.n = sum(list(progress.values()))
                bar.set_description_str(f"{len(results)} of {len(paths)} notebooks")
        finally:
            while running:  # A kernel that is only just starting cannot be killed yet.
                for run in running.values():
                    run.abort()
                running = {
                    future: running[future] for future in wait(running, timeout=0.1).not_done
                }
    return [results[path] for path in paths]


def _has_room(running: Collection[Run], expected: int) -> bool:
    """Whether one more fits, if it and those running all grow as big as the biggest so far."""
    available = observe_once(with_gpus=False).snapshot.memory.available
    still_to_come = sum(max(expected - run.memory, 0) for run in running)
    return available is None or available >= expected + still_to_come
