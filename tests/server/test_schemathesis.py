import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import openapi
from tests.support.server import API

pytestmark = pytest.mark.slow

# Jupyter has parameters of its own, such as token.
JUPYTERS_WAYS = "generation.allow-extra-parameters = false"


def test_every_route_keeps_to_the_openapi_document(server, kernel, tmp_path):
    """The server signals only its own processes, and this test started all of those."""
    kernel.die("os._exit(1)")  # So that there are events to check.
    (tmp_path / "schemathesis.toml").write_text(JUPYTERS_WAYS)
    command = [
        *[Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}{API}openapi.json"],
        *["--url", server.url + API, "--header", f"Authorization: Bearer {server.token}"],
        *["--seed", "1", "--max-examples", "20", "--generation-database", "none", "--no-color"],
        # Jupyter itself answers these: with no Allow header, and with 403 where 401 is expected.
        "--exclude-checks=unsupported_method,allow_header_conformance,missing_required_header",
        "--checks=all",
        "--exclude-path=/subscribe",  # It cannot open a websocket.
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    # It also leaves out the route that serves the document.
    assert f"Tested: {sum(map(len, openapi.document()['paths'].values())) - 2}" in done.stdout
    assert len(kernel.events()) == 1, "the kernel was not signalled"
