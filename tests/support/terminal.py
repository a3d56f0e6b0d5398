"""A terminal of a real server, typed into as a browser does."""

import json
from contextlib import closing, contextmanager
from types import SimpleNamespace

import websocket


@contextmanager
def terminal(server):
    """Gives the terminal's `name`, and a function to `type` text."""
    name = server.call("api/terminals", "POST", {})["name"]
    url = f"ws{server.url[4:]}terminals/websocket/{name}?token={server.token}"
    try:
        with closing(websocket.create_connection(url, http_no_proxy=["127.0.0.1"])) as socket:
            yield SimpleNamespace(
                name=name, type=lambda text: socket.send(json.dumps(["stdin", text]))
            )
    finally:
        server.request(f"api/terminals/{name}", "DELETE")
