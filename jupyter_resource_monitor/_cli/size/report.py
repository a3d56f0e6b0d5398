"""The findings, and how they read in a terminal. Field for field, `Report` is the JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from ..._common import text
from ..._common.units import MIB
from ..terminal import safe
from .advice import Capacity, Misfit, Recommendation
from .result import LeftOut, Result
from .table import OUTCOMES, table

_WIDTH = 100
_INDENT = "  "
# Waits below these are too small to change what a teacher would do.
_CROWDED_SHARE, _CROWDED_SECONDS = 0.2, 1


@dataclass(frozen=True)
class Report:
    notebooks: list[Result]
    recommendation: Recommendation | None
    capacity: Capacity | None
    limit: int | None
    over_limit: list[Misfit]
    left_out: list[LeftOut]

    def as_text(self, console: Console) -> str:
        width = min(console.width, _WIDTH) if console.is_terminal else _WIDTH

        def wrap(words: str, indent: str = "", later: str = "") -> list[str]:
            lines = Text(safe(words)).wrap(console, width - len(indent + later))
            return [indent + later * (n > 0) + line.plain for n, line in enumerate(lines)]

        def listed(title: str, items: Sequence[str]) -> list[str]:
            lines = [line for item in items for line in wrap(item, _INDENT, _INDENT)]
            return wrap(title) + lines if lines else []

        def prose(sentences: Iterator[str]) -> list[str]:
            return [line for sentence in sentences for line in wrap(sentence)]

        options = console.options.update_width(width)
        rows = console.render_lines(table(self.notebooks, width), options)
        advice = self.recommendation
        paragraphs = [
            ["".join(segment.text for segment in row) for row in rows],
            *(listed(result.path, list(_remarks(result))) for result in self.notebooks),
            listed("Left out", [f"{each.path}: {each.reason}." for each in self.left_out]),
            prose(self._cautions()),
            prose(self._advice()),
            _lines_to_paste(advice).splitlines() if advice and not advice.incomplete else [],
            prose(self._capacity()),
            prose(self._verdict()),
        ]
        return "\n\n".join("\n".join(map(str.rstrip, lines)) for lines in paragraphs if lines)

    @property
    def _unfinished(self) -> int:
        return sum(result.status != "ok" for result in self.notebooks)

    @property
    def _failed_cells(self) -> int:
        return sum(result.failed_cells for result in self.notebooks)

    @property
    def _has_least_cpu(self) -> bool:
        advice = self.recommendation
        return advice is not None and round(advice.mean_cores, 2) < advice.cpu_guarantee

    def _cautions(self) -> Iterator[str]:
        if count := sum(result.reused for result in self.notebooks):
            yield (
                f"Reused the earlier result for {count} of {len(self.notebooks)}. If their data or "
                "libraries have changed, run this without --from."
            )
        timed = [result for result in self.notebooks if result.seconds]
        waited = sum(result.waiting_seconds or 0 for result in timed)
        share = waited / sum(result.seconds or 0 for result in timed) if timed else 0
        if waited >= _CROWDED_SECONDS and share >= _CROWDED_SHARE:
            yield (
                f"This machine was crowded: the notebooks spent {share:.0%} of their time waiting "
                "for a core. The times are too long by that much, and the cores are an estimate "
                "for an idle machine."
            )
        if any(result.waiting_seconds is None for result in timed):
            yield (
                "This system does not tell how long a notebook waits for a core. If the machine "
                "was busy, the cores and the CPU guarantee are too low."
            )
        if count := self._failed_cells:
            yield (
                f"{_count(count, 'cell')} raised an unexpected error. A cell that fails may use "
                "less than one that works, so check the errors above before you trust the figures."
            )

    def _advice(self) -> Iterator[str]:
        advice = self.recommendation
        if advice is None:
            yield "No cell was run, so there is no recommendation."
            return
        parts = f"the highest peak ({text.size(advice.peak_memory)})"
        if advice.open > 1:
            more = _count(advice.open - 1, "more open notebook")
            parts += f", {more} ({text.size(advice.open_memory)})"
        parts += f" and the server ({text.size(advice.server_memory)}), plus {advice.margin:.0%}"
        if advice.incomplete:
            yield (
                f"The recommendation is incomplete, because {self._unfinished} of "
                f"{len(self.notebooks)} did not run in full. The course needs a limit of at "
                f"least {text.size(advice.mem_limit)}, and may need far more. That is {parts}."
            )
            yield "Fix what is listed above, and run this again to get the lines for your hub."
            return
        yield f"The limit is {parts}."
        each = "one open notebook" if advice.open == 1 else f"{advice.open} open notebooks"
        running = f"{advice.busy:.0%}" + " or more" * bool(advice.pause_seconds)
        yield f"The memory guarantee supposes {each} each, with {running} of users running."
        measured = sum(bool(result.peak_memory) for result in self.notebooks)
        if advice.open > measured:
            yield f"Only {measured} ran, so the one that holds most stands in for the others."
        yield self._cpu_basis(advice)

    def _cpu_basis(self, advice: Recommendation) -> str:
        result = next(each for each in self.notebooks if each.path == advice.cpu_notebook)
        if advice.pause_seconds:
            supposed = f"a student pauses for {text.duration(advice.pause_seconds)} after each cell"
            other = " For a class that runs cells all at once, pass --busy 100%."
        else:
            supposed, other = f"{advice.busy:.0%} of users are running a cell (--busy)", ""
        return (
            f"The CPU guarantee supposes that {supposed}. {result.path} needs most: it runs for "
            f"{text.duration(result.own_seconds)} on {result.own_cores:.1f} cores, in "
            f"{_count(len(result.cells), 'cell')}. That is {advice.mean_cores:.2g} cores a user"
            + f", which is raised to the least, {advice.cpu_guarantee}" * self._has_least_cpu
            + f".{other}"
        )

    def _capacity(self) -> Iterator[str]:
        capacity = self.capacity
        if not capacity or self._unfinished:
            return
        resource = {"memory": "memory", "cpu": "CPU"}[capacity.binds]
        if not capacity.users_per_node:
            yield f"Not even one user fits on such a node: it has too little {resource}."
            return
        if capacity.binds == "cpu" and self._has_least_cpu:
            resource = "the least CPU guarantee and not by the course's own use of CPU"
        yield (
            f"Users on a node: {capacity.users_per_node}, bound by {resource} "
            f"({capacity.users_per_node_at_the_limit} if all reach the memory limit at once)."
        )
        if capacity.nodes:
            yield f"Nodes for {capacity.users} users: {capacity.nodes}."

    def _verdict(self) -> Iterator[str]:
        limit, results = text.size(self.limit), {each.path: each for each in self.notebooks}
        others = self.recommendation.open - 1 if self.recommendation else 0
        beside = "the server" + f" and {_count(others, 'more open notebook')}" * (others > 0)
        for misfit in self.over_limit:
            cell = results[misfit.path].cell(misfit.cell)
            yield (
                f"{misfit.path} would not fit in {limit}: {cell} needs "
                f"{text.size(misfit.needs)} with {beside}."
            )
        if self.limit and not self.over_limit:
            yield (
                f"It is not known whether every notebook would fit in {limit}."
                if self._unfinished
                else f"Every notebook fits in {limit}"
                + f", but {_count(self._failed_cells, 'cell')} failed" * bool(self._failed_cells)
                + "."
            )


def _remarks(result: Result) -> Iterator[str]:
    if result.status != "ok":
        yield f"{OUTCOMES[result.status]}: {result.error}"
    for error in result.errors:
        kind = "an expected" if error.expected else "an unexpected"
        message = f": {error.message}" if error.message and not error.expected else "."
        yield f"Went on past {kind} {error.name} in {error}{message}"
    for cell in result.skipped_cells:
        yield f"Skipped {cell}, which is marked not to be run."
    if (size := sum(file.size for file in result.shm_files)) >= MIB:
        first, *rest = result.shm_files
        files = first.path + f" and {_count(len(rest), 'more file')}" * bool(rest)
        yield f"Left {text.size(size)} in {files}. The figures include that."


def _count(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _lines_to_paste(advice: Recommendation) -> str:
    limit, guarantee = (f"{size // MIB}M" for size in (advice.mem_limit, advice.mem_guarantee))
    return f"""\
# jupyterhub_config.py
c.Spawner.mem_limit = "{limit}"
c.Spawner.mem_guarantee = "{guarantee}"
c.Spawner.cpu_guarantee = {advice.cpu_guarantee}

# Zero to JupyterHub's config.yaml
singleuser:
  memory:
    limit: {limit}
    guarantee: {guarantee}
  cpu:
    guarantee: {advice.cpu_guarantee}"""
