"""Adds the service to a hub's configuration."""

from __future__ import annotations

import os
import socket
import sys
from typing import Any
from urllib.parse import urlsplit

from jupyterhub.app import JupyterHub
from traitlets.config import Config

from .._common.hub import ORIGIN_VARIABLE, SERVICE_NAME
from .access import ACCESS_SCOPE, ADMIN_SCOPE, READ_SCOPE

_ALL_ADDRESSES = ("", "0.0.0.0", "::")


def configure(c: Config, port: int, database: str | os.PathLike[str]) -> None:
    hub = c.JupyterHub
    if isinstance(port, bool) or not isinstance(port, int) or not 0 < port < 2**16:
        raise ValueError(f"configure_hub needs a port from 1 to 65535, and not {port!r}.")
    if _setting(hub, "internal_ssl", False):
        raise ValueError(
            "configure_hub cannot be used with JupyterHub.internal_ssl, because servers would send "
            "their tokens to the service without encryption."
        )
    services = _setting(hub, "services", [])
    if any(service.get("name") == SERVICE_NAME for service in services):
        raise ValueError(f"This hub already has a service named {SERVICE_NAME}.")
    listens_on, host = _hub_addresses(hub)
    origin = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    options = [f"--ip={listens_on}", f"--port={port}", f"--database={os.path.abspath(database)}"]
    service = {
        "name": SERVICE_NAME,
        "url": origin,
        "command": [sys.executable, "-m", __package__, *options],
        "oauth_client_allowed_scopes": [READ_SCOPE, ADMIN_SCOPE],
        "oauth_no_confirm": True,
    }
    hub.services = [*services, service]
    description = {"description": "See the resource use of users' servers"}
    hub.custom_scopes = {**_setting(hub, "custom_scopes", {}), READ_SCOPE: description}
    _let_users_in(hub)
    # A setting for one class of spawner, such as KubeSpawner, replaces that for all of them.
    spawners = [name for name in c if name.endswith("Spawner") and "environment" in c[name]]
    for name in {"Spawner", *spawners}:
        c[name].environment = {**_setting(c[name], "environment", {}), ORIGIN_VARIABLE: origin}


def _hub_addresses(hub: Config) -> tuple[str, str]:
    """Return where the hub listens, and the name by which servers reach it there."""
    bind, connect = (urlsplit(_setting(hub, f"hub_{n}_url", "")) for n in ("bind", "connect"))
    if "unix" in bind.scheme:
        return "127.0.0.1", "127.0.0.1"
    listens_on = (bind.hostname or "") if bind.scheme else _setting(hub, "hub_ip", "127.0.0.1")
    own_name = socket.gethostname() if listens_on in _ALL_ADDRESSES else listens_on
    return listens_on, connect.hostname or _setting(hub, "hub_connect_ip", "") or own_name


def _let_users_in(hub: Config) -> None:
    roles = list(_setting(hub, "load_roles", []))
    role: dict[str, Any] = next((each for each in roles if each.get("name") == "user"), {})
    # JupyterHub ignores extra_user_scopes once the role has scopes of its own.
    if "scopes" not in role and "extra_user_scopes" in JupyterHub.class_trait_names():
        hub.extra_user_scopes = [*_setting(hub, "extra_user_scopes", []), ACCESS_SCOPE]
    else:
        ours = {"name": "user", **role, "scopes": [*role.get("scopes", ["self"]), ACCESS_SCOPE]}
        hub.load_roles = [*(each for each in roles if each is not role), ours]


def _setting(section: Config, name: str, default: Any) -> Any:
    """A setting that was only appended to or updated is a lazy value, which needs its default."""
    value = section.get(name, default)
    return value.get_value(default) if hasattr(value, "get_value") else value
