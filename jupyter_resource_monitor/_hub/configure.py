"""Adds the service to a hub, in such a way that no fault of the service can stop the hub.

JupyterHub has no hook that runs after its configuration, exits if a service does not answer, and
lets any spawner replace `environment`. So three of its methods are wrapped.
"""

from __future__ import annotations

import os
import socket
import sys
from typing import Any
from urllib.parse import urlsplit

from jupyterhub.app import JupyterHub
from jupyterhub.spawner import Spawner
from jupyterhub.user import User
from tornado.netutil import bind_sockets

from .._common.hub import KEY_VARIABLE, REPORT_ROUTE, SERVICE_NAME, URL_VARIABLE, sign
from . import accounts
from .access import ACCESS_SCOPE, ADMIN_SCOPE, READ_SCOPE
from .senders import SECRET_VARIABLE, Sender

_ALL_ADDRESSES = ("", "0.0.0.0", "::")
_init_role_creation, _start_service = JupyterHub.init_role_creation, JupyterHub.start_service
_get_env = Spawner.get_env


def configure(port: int, database: str | os.PathLike[str]) -> None:
    if isinstance(port, bool) or not isinstance(port, int) or not 0 < port < 2**16:
        raise ValueError(f"configure_hub needs a port from 1 to 65535, and not {port!r}.")

    async def add_ours_first(hub: JupyterHub) -> None:
        _add_scopes(hub)
        role = {"name": "resources-service", "scopes": accounts.SCOPES}
        try:
            if JupyterHub.initialized():  # `jupyterhub token` stores the roles, but starts no hub.
                _add_service(hub, port, os.path.abspath(database))
                role["services"] = [SERVICE_NAME]
        except ValueError as error:
            hub.log.error("The hub runs without the %s service, because %s.", SERVICE_NAME, error)
        hub.load_roles = [*hub.load_roles, role]
        await _init_role_creation(hub)

    JupyterHub.init_role_creation, JupyterHub.start_service = add_ours_first, _start_or_go_on


async def _start_or_go_on(hub: JupyterHub, name: str, *arguments: Any, **keywords: Any) -> bool:
    has_started: bool = await _start_service(hub, name, *arguments, **keywords)
    if name == SERVICE_NAME and not has_started:
        hub.log.error("The hub goes on, though it cannot reach the %s service.", name)
    return has_started or name == SERVICE_NAME


def _add_scopes(hub: JupyterHub) -> None:
    description = {"description": "See the resource use of users' servers"}
    hub.custom_scopes = {**hub.custom_scopes, READ_SCOPE: description}
    roles = hub.load_roles
    role: dict[str, Any] = next((each for each in roles if each.get("name") == "user"), {})
    # JupyterHub ignores extra_user_scopes once the role has scopes of its own.
    if "scopes" not in role and "extra_user_scopes" in JupyterHub.class_trait_names():
        hub.extra_user_scopes = {*hub.extra_user_scopes, ACCESS_SCOPE}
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
    options = [f"--ip={listens_on}", f"--port={port}", f"--database={database}"]
    service = {
        "name": SERVICE_NAME,
        "url": origin,
        "command": [sys.executable, "-m", __package__, *options],
        "oauth_client_allowed_scopes": [READ_SCOPE, ADMIN_SCOPE],
        "oauth_no_confirm": True,
    }
    hub.services = [*hub.services, service]
    # The cookie secret outlasts a restart of the hub, as the servers that have keys may.
    secret = sign(hub.cookie_secret.hex(), SERVICE_NAME.encode())
    _give_keys(secret, f"{origin}{hub.base_url}services/{SERVICE_NAME}/{REPORT_ROUTE}")


def _give_keys(secret: str, url: str) -> None:
    """The hub starts its services with a spawner too, and would store their `environment`."""

    def with_ours(spawner: Spawner) -> dict[str, str]:
        environment: dict[str, str] = _get_env(spawner)
        if isinstance(user := spawner.user, User):
            sender = Sender(user.name, spawner.name, accounts.creation_time(user.created))
            environment |= {URL_VARIABLE: url, KEY_VARIABLE: sender.key(secret)}
        elif getattr(spawner, "_service_name", None) == SERVICE_NAME:
            environment[SECRET_VARIABLE] = secret
        return environment

    Spawner.get_env = with_ours


def _hub_addresses(hub: JupyterHub) -> tuple[str, str]:
    """Return where the hub listens, and the name by which servers reach it there."""
    bind, connect = urlsplit(hub.hub_bind_url), urlsplit(hub.hub_connect_url)
    if "unix" in bind.scheme:
        return "127.0.0.1", "127.0.0.1"
    listens_on = (bind.hostname or "") if bind.scheme else hub.hub_ip
    own_name = socket.gethostname() if listens_on in _ALL_ADDRESSES else listens_on
    return listens_on, connect.hostname or hub.hub_connect_ip or own_name
