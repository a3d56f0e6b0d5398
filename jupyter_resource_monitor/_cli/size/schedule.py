"""Runs notebooks side by side, as far as memory allows."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

from ..._common.units import MIB
from ..._sampling.single_sample import observe_once
from .notebooks import Notebook
from .options import Options
from .progress import Progress
from .result import Result
from .run import Run

_LEAST_EXPECTED = 256 * MIB


def run_all(
    notebooks: Sequence[Notebook], jobs: int, options: Options, progress: Progress
) -> dict[Path, Result]:
    waiting, results = deque(notebooks), dict[Path, Result]()
    running: dict[Future[Result], Run] = {}
    had_company: set[Path] = set()
    must_run_alone: set[Path] = set()
    biggest = _LEAST_EXPECTED

    def may_start(path: Path) -> bool:
        company = {run.path for run in running.values()}
        return not company or (
            len(company) < jobs
            and must_run_alone.isdisjoint({path, *company})
            and _has_room(running.values(), biggest)
        )

    with ThreadPoolExecutor(jobs) as pool:
        try:
            while waiting or running:
                biggest = max([biggest, *(run.peak_memory for run in running.values())])
                while waiting and may_start(waiting[0].path):
                    run = Run(waiting.popleft(), options)
                    progress.started(run)
                    running[pool.submit(run.execute)] = run
                    if len(running) > 1:
                        had_company.update(each.path for each in running.values())
                for future in wait(running, timeout=0.25, return_when=FIRST_COMPLETED).done:
                    run = running.pop(future)
                    biggest = max(biggest, run.peak_memory)
                    # Needs are known only once seen, so the kill may be a neighbour's fault.
                    if run.killed_from_outside and run.path in had_company - must_run_alone:
                        must_run_alone.add(run.path)
                        waiting.append(run.notebook)
                        progress.put_back(run)
                    else:
                        results[run.path] = future.result()
                        progress.finished(run, results[run.path])
                progress.update(running.values())
        finally:
            while running:  # A kernel that is only just starting cannot be killed yet.
                for run in running.values():
                    run.abort()
                running = {
                    future: running[future] for future in wait(running, timeout=0.1).not_done
                }
    return results


def _has_room(running: Collection[Run], expected: int) -> bool:
    """Whether one more fits, if it and those running all grow as big as the biggest so far."""
    available = observe_once(with_gpus=False).snapshot.memory.available
    still_to_come = sum(max(expected - run.memory, 0) for run in running)
    return available is None or available >= expected + still_to_come
