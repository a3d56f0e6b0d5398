"""Adds the service to a hub, in such a way that no fault of the service can stop the hub.

JupyterHub has no hook that runs after its configuration, and exits if a service does not answer.
So two of the running hub's methods are wrapped.
"""

from __future__ import annotations

import os
import socket
import sys
from typing import Any
from urllib.parse import urlsplit

from jupyterhub.app import JupyterHub
from jupyterhub.spawner import Spawner
from tornado.netutil import bind_sockets
from traitlets.config.loader import Config, LazyConfigValue

from .._common.hub import KEY_VARIABLE, REPORT_ROUTE, SERVICE_NAME, URL_VARIABLE, sign
from . import accounts
from .access import ACCESS_SCOPE, ADMIN_SCOPE, READ_SCOPE
from .senders import SECRET_VARIABLE, Sender

_ALL_ADDRESSES = ("", "0.0.0.0", "::")


def configure(c: Config, port: int, database: str | os.PathLike[str]) -> None:
    if isinstance(port, bool) or not isinstance(port, int) or not 0 < port < 2**16:
        raise ValueError(f"configure_hub needs a port from 1 to 65535, and not {port!r}.")
    if not JupyterHub.initialized():  # `jupyterhub token` starts no service, but stores the roles.
        _add_scopes(c.JupyterHub)
        return
    hub, path = JupyterHub.instance(), os.path.abspath(database)
    init_hub, start_service = hub.init_hub, hub.start_service

    def add_after_all_other_settings() -> None:
        init_hub()
        _add_scopes(hub)
        try:
            _add_service(hub, port, path)
        except ValueError as error:
            hub.log.error("The hub runs without the %s service, because %s.", SERVICE_NAME, error)

    async def start_or_go_on(name: str, *arguments: Any, **keywords: Any) -> bool:
        has_started: bool = await start_service(name, *arguments, **keywords)
        if name == SERVICE_NAME and not has_started:
            hub.log.error("The hub goes on, though it cannot reach the %s service.", name)
        return has_started or name == SERVICE_NAME

    hub.init_hub, hub.start_service = add_after_all_other_settings, start_or_go_on


def _add_scopes(hub: JupyterHub | Config) -> None:
    description = {"description": "See the resource use of users' servers"}
    hub.custom_scopes = {**_value(hub.custom_scopes, {}), READ_SCOPE: description}
    roles = list(_value(hub.load_roles, []))
    role: dict[str, Any] = next((each for each in roles if each.get("name") == "user"), {})
    # JupyterHub ignores extra_user_scopes once the role has scopes of its own.
    if "scopes" not in role and "extra_user_scopes" in JupyterHub.class_trait_names():
        hub.extra_user_scopes = {*_value(hub.extra_user_scopes, set()), ACCESS_SCOPE}
    else:
        ours = {"name": "user", **role, "scopes": [*role.get("scopes", ["self"]), ACCESS_SCOPE]}
        hub.load_roles = [*(each for each in roles if each is not role), ours]


def _add_service(hub: JupyterHub, port: int, database: str) -> None:
    if hub.internal_ssl:
        raise ValueError("it does not support JupyterHub.internal_ssl")
    if any(service.get("name") == SERVICE_NAME for service in hub.services):
        raise ValueError("the hub already has a service of that name")
    listens_on, host = _hub_addresses(hub)
    try:  # The proxy would pass viewers' tokens to whatever program holds the port.
        for listener in bind_sockets(port, listens_on):
            listener.close()
    except OSError as error:
        advice = "Free it, or choose another with configure_hub(c, port=...)"
        raise ValueError(f"port {port} cannot be used ({error.strerror}). {advice}") from None
    origin = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    # The cookie secret outlasts a restart of the hub, as the servers that have keys may.
    secret = sign(hub.cookie_secret.hex(), SERVICE_NAME.encode())
    options = [f"--ip={listens_on}", f"--port={port}", f"--database={database}"]
    service = {
        "name": SERVICE_NAME,
        "url": origin,
        "command": [sys.executable, "-m", __package__, *options],
        "environment": {SECRET_VARIABLE: secret},
        "oauth_client_allowed_scopes": [READ_SCOPE, ADMIN_SCOPE],
        "oauth_no_confirm": True,
    }
    role = {"name": "resources-service", "services": [SERVICE_NAME], "scopes": accounts.SCOPES}
    hub.services, hub.load_roles = [*hub.services, service], [*hub.load_roles, role]

    def key(spawner: Spawner) -> str:
        user = spawner.user
        return Sender(user.name, spawner.name, accounts.creation_time(user.created)).key(secret)

    url = f"{origin}{hub.base_url}services/{SERVICE_NAME}/{REPORT_ROUTE}"
    _add_to_servers_environment(hub.config, {URL_VARIABLE: url, KEY_VARIABLE: key})


def _add_to_servers_environment(c: Config, variables: dict[str, Any]) -> None:
    # A setting for one class of spawner, such as KubeSpawner, replaces that for all of them.
    spawners = [name for name in c if name.endswith("Spawner") and "environment" in c[name]]
    for name in {"Spawner", *spawners}:
        c[name].environment.update(variables)


def _hub_addresses(hub: JupyterHub) -> tuple[str, str]:
    """Return where the hub listens, and the name by which servers reach it there."""
    bind, connect = urlsplit(hub.hub_bind_url), urlsplit(hub.hub_connect_url)
    if "unix" in bind.scheme:
        return "127.0.0.1", "127.0.0.1"
    listens_on = (bind.hostname or "") if bind.scheme else hub.hub_ip
    own_name = socket.gethostname() if listens_on in _ALL_ADDRESSES else listens_on
    return listens_on, connect.hostname or hub.hub_connect_ip or own_name


def _value(setting: Any, empty: Any) -> Any:
    """In a Config, a setting that is unset, or was only added to, is a lazy value."""
    return setting.get_value(empty) if isinstance(setting, LazyConfigValue) else setting
