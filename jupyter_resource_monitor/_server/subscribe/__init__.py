"""The `subscribe` websocket, which sends figures and events as they change."""
