import json
import os
import re
import subprocess
import sys

from .notebooks import notebook

# Through `jupyter`, which finds the script beside the interpreter.
RESOURCES = [sys.executable, "-m", "jupyter", "resources"]


def resources(*arguments, cwd=None, prefix=(), **env):
    command = [*prefix, *RESOURCES, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True)


def besides_progress(stderr):
    return [line for line in stderr.splitlines() if not re.match(r"\[\d+/\d+\] ", line)]


def size(folder, notebooks, *arguments, **options):
    """Returns the exit status and the JSON, for notebooks given as lists of cells."""
    for name, cells in notebooks.items():
        (folder / name).write_text(json.dumps(notebook(*cells)))
    done = resources("size", ".", "--json", *arguments, cwd=folder, **options)
    assert besides_progress(done.stderr) == []
    return done.returncode, json.loads(done.stdout)
