"""The findings, and how they read in a terminal. Field for field, `Report` is the JSON."""

from __future__ import annotations

from dataclasses import dataclass

from ..._common.problems import printable
from ..._common.units import MIB
from ..._public import text
from .advice import Capacity, Misfit, Recommendation
from .result import Result

_OUTCOMES = {
    "failed": "Failed",
    "timed_out": "Timed out",
    "died": "Kernel died",
    "no_kernel": "No kernel",
    "not_a_notebook": "Not a notebook",
}


@dataclass(frozen=True)
class Report:
    notebooks: list[Result]
    recommendation: Recommendation | None
    capacity: Capacity | None
    limit: int | None
    over_limit: list[Misfit]

    def as_text(self) -> str:
        paragraphs = [_table(self.notebooks)]
        if self.recommendation:
            paragraphs.append(_advice(self.recommendation, self.notebooks))
        if self.capacity:
            paragraphs.append(_capacity(self.capacity))
        if self.over_limit:
            paragraphs.append("\n".join(map(self._misfit, self.over_limit)))
        elif self.limit and all(result.status == "ok" for result in self.notebooks):
            paragraphs.append(f"Every notebook fits in {text.size(self.limit)}.")
        return "\n\n".join(paragraphs)

    def _misfit(self, misfit: Misfit) -> str:
        cell = next(result for result in self.notebooks if result.path == misfit.path).cell(
            misfit.cell
        )
        return printable(
            f"{misfit.path} would not fit in {text.size(self.limit)}: cell {misfit.cell} "
            f"({cell.first_line if cell else ''}) needs {text.size(misfit.needs)} with the server."
        )


def _table(results: list[Result]) -> str:
    gpu = any(result.gpu_memory for result in results)
    rows = [
        ["Notebook", "Peak memory", "In cell", "Cores", *["GPU memory"] * gpu, "Time", "Outcome"]
    ]
    for result in results:
        figures = ["-"] * (4 + gpu)
        if result.seconds is not None:
            figures = [
                text.size(result.peak_memory),
                str(result.peak_cell),
                f"{result.cores:.1f}",
                *[text.size(result.gpu_memory)] * gpu,
                text.duration(result.seconds),
            ]
        outcome = "OK" if result.status == "ok" else f"{_OUTCOMES[result.status]}: {result.error}"
        rows.append([printable(result.path), *figures, printable(outcome)])
    return text.table(rows)


def _advice(advice: Recommendation, results: list[Result]) -> str:
    limit, guarantee = (f"{size // MIB}M" for size in (advice.mem_limit, advice.mem_guarantee))
    left_out = sum(result.status != "ok" for result in results)
    caveat = f"\nThis leaves out the {left_out} that did not finish." if left_out else ""
    return f"""\
The limit is the highest peak ({text.size(advice.peak_memory)}) and the server \
({text.size(advice.server_memory)}), plus {advice.margin:.0%}.
The guarantees suppose one open notebook each, with {advice.busy:.0%} of users running.{caveat}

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


def _capacity(capacity: Capacity) -> str:
    resource = {"memory": "memory", "cpu": "CPU"}[capacity.binds]
    if not capacity.users_per_node:
        return f"Not even one user fits on such a node: it has too little {resource}."
    lines = [
        f"Users on a node: {capacity.users_per_node}, bound by {resource} "
        f"({capacity.users_per_node_at_the_limit} if all reach the memory limit at once)."
    ]
    if capacity.nodes:
        lines.append(f"Nodes for {capacity.users} users: {capacity.nodes}.")
    return "\n".join(lines)
