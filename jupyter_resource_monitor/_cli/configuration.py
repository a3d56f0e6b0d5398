"""Loads the settings that a Jupyter server started here would have."""

from __future__ import annotations

import logging
import os
import sys
from contextlib import redirect_stdout
from dataclasses import replace

from jupyter_core.application import JupyterApp
from jupyter_core.paths import jupyter_config_path
from traitlets.config import Application, LoggingConfigurable

from .._common.problems import Problem, unreadable
from .._config.child_environment import inherited_plan, inherited_server
from .._config.options import read_options
from .._config.plan import Plan
from .._config.settings import ResourceMonitorSettings

_CONFIG_FILES = (
    "jupyter_config",
    "jupyter_server_config",
    "jupyter_lab_config",
    "jupyter_notebook_config",
    "jupyter_resource_monitor_config",
)


class ResourceMonitor(ResourceMonitorSettings, LoggingConfigurable):
    """It has the name of the server's extension, which takes seconds to import."""


class _FailedFiles(logging.Handler):
    """Jupyter logs a file that fails to load, and goes on with the others."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.problems: list[Problem] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1] and isinstance(record.args, tuple):
            self.problems.append(unreadable(str(record.args[0]), record.exc_info[1]))


def settings_help() -> str:
    """Jupyter's own --help-all is printed before it loads any extension, so it lacks ours."""
    traits = sorted(ResourceMonitorSettings.class_traits(config=True).items())
    return "\n".join(ResourceMonitor.class_get_trait_help(trait) for _, trait in traits)


def configured_plan() -> Plan:
    """Under a running server, its declared limits replace those of the files."""
    failed, log = _FailedFiles(), logging.Logger(__name__)
    log.addHandler(failed)
    app = JupyterApp(log=log)
    with redirect_stdout(sys.stderr):  # What a file prints would spoil the JSON.
        for name in _CONFIG_FILES:
            Application.load_config_file(app, name, path=jupyter_config_path())
    settings = ResourceMonitor(config=app.config, log=log)
    settings.max_age = None  # It counts from a server's start.
    root_dir = str(app.config.ServerApp.get("root_dir") or os.getcwd())
    plan = read_options(settings, root_dir).plan
    declared = inherited_plan(os.environ) if inherited_server(os.environ) else plan
    return replace(
        plan,
        memory_settings=declared.memory_settings,
        cpu_settings=declared.cpu_settings,
        problems=[*plan.problems, *failed.problems],
    )
