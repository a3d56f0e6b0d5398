"""Tells from a command line what to call a process, and what kind of process it is."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

_LONGEST_NAME = 100
_SHELL = re.compile(r"(ba|da|a|z|k|c|tc|fi)?sh")
_PYTHON = re.compile(r"(python|pypy)[0-9.]*[tw]?", re.IGNORECASE)
_OTHER_INTERPRETER = re.compile(r"node|ruby|perl|julia|Rscript|R|php|lua")
_SCRIPT_FILE = re.compile(r"\.([cm]?js|ts|rb|pl|jl|R|php|lua)$", re.IGNORECASE)
_SHELL_OPTIONS_WITH_VALUE = {"-o", "+o", "-O", "+O", "--rcfile", "--init-file"}
_JAVA_OPTIONS_WITH_VALUE = {
    *("-cp", "-classpath", "--class-path", "-p", "--module-path", "--upgrade-module-path"),
    *("--add-modules", "--add-opens", "--add-exports", "--add-reads", "--patch-module"),
}
_POOL_WORKER = re.compile(r"--multiprocessing-fork|popen_loky_")
_POOL_HELPER = re.compile(r"\b(resource_tracker|semaphore_tracker|forkserver) import main")
_CONNECTION_FILE = re.compile(r"kernel-[-\w]+\.json")

Kind = Literal["kernel", "worker", "helper", "shell", "shell_command", "program"]
"""A `helper` serves a pool without doing its work. A `shell_command` is `sh -c ...`."""


class Program(NamedTuple):
    name: str
    """The script, module, class, executable or role. It never holds an option's value."""
    kind: Kind


_RAY_SERVICE = Program("Ray service", "program")
_OF_LIBRARIES = {
    r"^pt_data_worker ": Program("DataLoader worker", "worker"),
    r"joblib\.externals\.loky\.backend\.popen_loky_": Program("joblib worker", "worker"),
    r"^(raylet|gcs_server) ": _RAY_SERVICE,
    r"^ray::(Dashboard|RuntimeEnv)|^ray-dashboard": _RAY_SERVICE,
    r"^ray::|[/\\]ray[/\\]\S*default_worker\.py ": Program("Ray worker", "worker"),
    r"[/\\]ray[/\\](_private|autoscaler|dashboard)[/\\]": _RAY_SERVICE,
    r"^java\S* .* org\.apache\.spark\.deploy\.SparkSubmit ": Program("Spark driver", "program"),
    r" -m pyspark\.(daemon|worker)\b": Program("Spark worker", "worker"),
}
"""By a pattern for a process's short name and its command line. The first that matches counts."""
DASK_WORKER = Program("Dask worker", "worker")


def identify(arguments: Sequence[str], process_name: str) -> Program:
    """Return the program behind a command line, such as `fit.py` for `python -W ignore fit.py`."""
    title = f"{process_name} {' '.join(arguments)}"
    for pattern, program in _OF_LIBRARIES.items():
        if re.search(pattern, title):
            return program
    # A process that has set its own title has one argument, which may hold any text.
    if not arguments or (len(arguments) == 1 and " " in arguments[0]):
        return Program(process_name, "program")
    executable = re.sub(r"(?i)\.exe$", "", _base_name(arguments[0])).lstrip("-")
    rest = arguments[1:]
    if _SHELL.fullmatch(executable):
        script = _first_operand(rest, _SHELL_OPTIONS_WITH_VALUE)
        options = rest if script is None else rest[: rest.index(script)]
        if any(re.fullmatch(r"-[a-z]*c[a-z]*", word) for word in options):
            return Program(executable, "shell_command")
        return Program(_base_name(script or executable), "shell")
    return Program(_base_name(_script(executable, rest) or executable), _kind(" ".join(rest)))


def _kind(text: str) -> Kind:
    if _POOL_WORKER.search(text):
        return "worker"
    if _POOL_HELPER.search(text):
        return "helper"
    return "kernel" if _CONNECTION_FILE.search(text) else "program"


def _script(executable: str, arguments: Sequence[str]) -> str | None:
    if _PYTHON.fullmatch(executable):
        return _python_script(arguments)
    if executable in ("java", "javaw"):
        return _first_operand(arguments, _JAVA_OPTIONS_WITH_VALUE)
    if _OTHER_INTERPRETER.fullmatch(executable):
        # Their options are too many to know, so only a script's suffix counts.
        words = (word.removeprefix("--file=") for word in arguments)
        return next((w for w in words if _SCRIPT_FILE.search(w) and not w.startswith("-")), None)
    return None


def _python_script(arguments: Sequence[str]) -> str | None:
    words = iter(arguments)
    for word in words:
        if not word.startswith("-"):
            return word
        # Short options can be run together, and a value can follow with no space: -uWignore.
        if option := re.fullmatch(r"-[A-Za-z]*?([cmWX])(.*)", word, re.DOTALL):
            value = option[2] or next(words, None)
            if option[1] in "cm":
                return value if option[1] == "m" else None
        elif word == "-":
            break
    return None


def _first_operand(arguments: Sequence[str], options_with_value: set[str]) -> str | None:
    words = iter(arguments)
    for word in words:
        if word in options_with_value or re.fullmatch(r"-[euxv]+o", word):  # bash -euo pipefail
            next(words, None)
        elif not word.startswith(("-", "+", "@")):
            return word
    return None


def _base_name(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1][:_LONGEST_NAME]
