"""How a kernel on another machine measures itself, and what it sends to the server."""
