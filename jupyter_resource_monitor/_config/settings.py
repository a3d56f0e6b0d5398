"""The server's settings."""

from __future__ import annotations

from collections.abc import Iterator, KeysView, ValuesView
from typing import Any

from traitlets import validate
from traitlets.config import Config, Configurable

from .._common.problems import Problem, describe, ignored
from .parsing import parse_path
from .plan import Thresholds
from .quantities import parse_bytes
from .times import parse_duration
from .traits import Address, Cores, Duration, Moment, Paths, Quotas, Share, Size, Switch, Text, Url

PREFIX = "ResourceMonitor."


class ResourceMonitorSettings(Configurable):
    """The server extension inherits these, so they are set as `c.ResourceMonitor.NAME`."""

    mem_limit = Size(
        help="""A memory limit to show, which nothing enforces: bytes, a size such as "2G", or a
        callable that returns either. It replaces MEM_LIMIT and a scheduler's variables; 0 declares
        no limit. A tighter limit that is enforced still wins."""
    )
    cpu_limit = Cores(
        help="""A CPU limit to show, which nothing enforces: cores such as 2, 0.5 or "500m", or a
        callable that returns them. It replaces CPU_LIMIT and a scheduler's variables; 0 declares
        no limit. A tighter limit that is enforced still wins."""
    )
    disk_paths = Paths(
        [],
        help="""Paths to watch, besides the root folder, the home, the temporary folder and
        /dev/shm. Repeat the flag for each.""",
    )
    disk_quotas = Quotas(
        {},
        help="""Quotas that the file system does not report, such as {"~": "10G"}, or ~=10G on the
        command line. Their use comes from a slow scan of the folder.""",
    )
    deadline = Moment(
        help="When the server will be stopped: Unix seconds, or an ISO 8601 date and time."
    )
    max_age = Duration(help='How long after its start the server will be stopped, such as "6h".')
    gpus = Switch(True, help="Whether the server reads NVIDIA's and AMD's GPUs.")
    warning_level = Share(
        Thresholds().warning,
        help="How full memory, a GPU, a disk or another limit is at a warning.",
    )
    critical_level = Share(Thresholds().critical, help="How full it is at a critical warning.")
    help_text = Text(help="Your own advice, shown as plain text with warnings and after a death.")
    help_url = Url(help="An http or https address, which is linked in the same places.")
    guard = Switch(
        True,
        help="""Whether to interrupt, pause and at last end what is about to fill the memory, before
        the OOM killer acts. False also turns off refuse_allocations and enforce_declared_limit.""",
    )
    guard_wait = Duration(
        120,
        help="""How long a paused process waits for its user to free memory before it is ended:
        seconds, or a duration such as "5min". With 0 it is ended at once.""",
    )
    refuse_allocations = Switch(
        True,
        help="""Whether to refuse a kernel's request for more memory than is free, so that the cell
        gets an error and the variables survive. A user's own choice replaces this.""",
    )
    enforce_declared_limit = Switch(
        False,
        help="""Whether the guard treats a memory limit that is only declared, such as MEM_LIMIT,
        as real.""",
    )
    allow_user_guard = Switch(
        True, help="Whether a user may switch guard and refuse_allocations on and off."
    )
    limit_threads = Switch(
        False,
        help="""Whether to start kernels with OMP_NUM_THREADS and its kin matched to the CPU limit.
        What the user or the kernelspec has set is left alone.""",
    )
    show_running_line = Switch(
        True,
        help="""Whether to read, with py-spy, which line a long Python cell is on.""",
    )
    keep_history = Duration(
        7 * 86400,
        help="""How long history, events and cell runs are kept on disk, for the next server:
        seconds, or a duration such as "7d". With 0 nothing is kept there.""",
    )
    allow_saving_variables = Switch(
        True, help="Whether a user may save a kernel's variables to disk, and restore them."
    )
    saved_variables_dir = Text(
        help="""The folder for saved variables, in which each user gets a private one. By default
        they go in Jupyter's data folder."""
    )
    measure_remote_kernels = Switch(
        False,
        help="""Whether to have every remote Python kernel measure itself, without its user asking.
        Nothing has to be installed where it runs.""",
    )
    ray_dashboard_url = Address(
        help="""The address of a Ray dashboard, such as http://ray-head:8265, whose nodes the panel
        then shows. Its token is read from RAY_AUTH_TOKEN, RAY_AUTH_TOKEN_PATH or
        ~/.ray/auth_token."""
    )

    def __init__(self, **arguments: Any) -> None:
        self.problems: dict[Problem, None] = {}
        """What could not be read, once each, since Jupyter loads its configuration many times."""
        super().__init__(**arguments)

    @validate("max_age", "keep_history")
    def _at_least_a_minute(self, proposal: Any) -> object:
        """A bare 7 is meant as hours or days."""
        return proposal.value and parse_duration(proposal.value)

    @validate("disk_paths", "disk_quotas")
    def _keep_the_readable(self, proposal: Any) -> object:
        items, kept = proposal.value, {}
        has_sizes = isinstance(items, dict)
        for item in items:
            try:
                if has_sizes and items[item] is None:
                    raise ValueError("expected a path and a size, such as ~=10G")
                kept[parse_path(item)] = parse_bytes(items[item]) if has_sizes else None
            except ValueError as error:
                self._ignore(proposal.trait.name, item, error, "the rest of the list")
        return kept if has_sizes else list(kept)

    def _load_config(self, cfg: Config, *arguments: Any, **keywords: Any) -> None:
        """Load the settings one by one, since traitlets gives up on all at the first bad one."""
        section = type(self).__name__
        for name, value in self._find_my_config(cfg).items():
            before = self._trait_values.copy()
            try:
                # traitlets copies each value, which fails for a generator or a dict's keys.
                if isinstance(value, Iterator | KeysView | ValuesView):
                    value = cfg[section][name] = list(value)
                super()._load_config(Config({section: {name: value}}), *arguments, **keywords)
            except Exception as error:
                # A permission that cannot be read is not granted.
                self._trait_values = before | ({name: False} if name == "allow_user_guard" else {})
                used = self._trait_values.get(name, self.trait_defaults(name))
                reason = error if isinstance(error, ValueError) else describe(error)
                shown = list(value) if isinstance(value, list) else value  # As for repeated flags.
                # The dashboard's address may hold a secret.
                self._ignore(name, "..." if name == "ray_dashboard_url" else shown, reason, used)

    def _ignore(self, name: str, value: object, reason: object, used: object) -> None:
        self.problems[ignored(PREFIX + name, value, reason, used)] = None
