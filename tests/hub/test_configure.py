"""What `configure_hub` makes of a hub that has read its settings. tests/slow starts the hub."""

import asyncio
import logging
import socket
from datetime import datetime
from unittest.mock import AsyncMock, Mock

import pytest
from jupyterhub.app import JupyterHub
from jupyterhub.spawner import Spawner
from jupyterhub.user import User
from traitlets.config import Config

from jupyter_resource_monitor import configure_hub
from jupyter_resource_monitor._common.hub import KEY_VARIABLE, URL_VARIABLE
from jupyter_resource_monitor._hub import configure
from tests.support.ports import free_port

ACCESS = "access:services!service=resources"
ADMINS_LINES = """
c.JupyterHub.services = [{"name": "culler"}]
c.JupyterHub.custom_scopes = {"custom:grades": {"description": "Grades"}}
c.JupyterHub.extra_user_scopes.add("shares!user")
c.JupyterHub.load_roles = [{"name": "teacher"}]
"""


@pytest.fixture
def configured(tmp_path, monkeypatch):
    monkeypatch.setattr(configure, "_init_role_creation", AsyncMock())
    monkeypatch.setattr(configure, "_get_env", lambda _: {})
    monkeypatch.setattr(Spawner, "get_env", lambda _: {})

    def configured(before="", after="", port=None, make=JupyterHub.instance):
        hub = make(cookie_secret=b"x" * 32, log=Mock(logging.Logger, handlers=[]))
        ours = f"configure_hub(c, port={port or free_port()})"
        lines = ["from jupyter_resource_monitor import configure_hub", before, ours, after]
        (tmp_path / "config.py").write_text("\n".join(lines))
        hub.load_config_file(str(tmp_path / "config.py"))
        asyncio.run(hub.init_role_creation())
        return hub

    yield configured
    JupyterHub.clear_instance()


def servers_environment():
    spawner = Mock(user=Mock(User, created=datetime(2026, 1, 1)))
    spawner.name = spawner.user.name = ""
    return Spawner.get_env(spawner)


@pytest.mark.parametrize(
    ("settings", "listens_on", "host"),
    [
        ({}, "127.0.0.1", "127.0.0.1"),
        ({"hub_ip": "0.0.0.0"}, "0.0.0.0", socket.gethostname()),
        ({"hub_ip": "0.0.0.0", "hub_connect_ip": "jupyterhub"}, "0.0.0.0", "jupyterhub"),
        ({"hub_bind_url": "http://:8081", "hub_connect_url": "http://hub:8081"}, "", "hub"),
        ({"hub_ip": "::1"}, "::1", "[::1]"),
        ({"hub_bind_url": "http+unix://%2Frun%2Fhub.sock"}, "127.0.0.1", "127.0.0.1"),
    ],
)
def test_the_service_is_where_the_hub_is(configured, monkeypatch, settings, listens_on, host):
    monkeypatch.setattr(configure, "bind_sockets", lambda *_: [])
    hub = configured(after=f"c.JupyterHub.update({settings}, base_url='class')", port=9000)
    (service,) = hub.services
    assert (service["url"], service["command"][3]) == (f"http://{host}:9000", f"--ip={listens_on}")
    url = servers_environment()[URL_VARIABLE]
    assert url == f"http://{host}:9000/class/services/resources/api/v1/reports"


@pytest.mark.parametrize("where", ["before", "after"])
def test_the_admins_lines_and_ours_both_hold(configured, where):
    hub = configured(**{where: ADMINS_LINES})
    assert [each["name"] for each in hub.services] == ["culler", "resources"]
    assert set(hub.custom_scopes) == {"custom:grades", "custom:resources:read"}
    assert hub.extra_user_scopes == {"shares!user", ACCESS}
    assert [each["name"] for each in hub.load_roles] == ["teacher", "resources-service"]
    environment = servers_environment()
    assert set(environment) == {URL_VARIABLE, KEY_VARIABLE}


def test_a_user_role_with_scopes_of_its_own_gains_ours(configured):
    hub = configured(after="c.JupyterHub.load_roles.append({'name': 'user', 'scopes': ['self']})")
    assert hub.load_roles[0] == {"name": "user", "scopes": ["self", ACCESS]}


def test_a_command_that_starts_no_hub_stores_the_same_roles(configured):
    hub = configured(after=ADMINS_LINES, make=JupyterHub)
    assert hub.extra_user_scopes == {"shares!user", ACCESS}
    assert [each["name"] for each in hub.load_roles] == ["teacher", "resources-service"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "cannot be used (Address already in use"),
        ("c.JupyterHub.internal_ssl = True", "internal_ssl"),
        ("c.JupyterHub.services = [{'name': 'resources'}]", "already has"),
    ],
)
def test_the_hub_goes_without_the_service_and_says_why(configured, line, cause):
    with socket.create_server(("127.0.0.1", 0)) as other:
        hub = configured(after=line, port=other.getsockname()[1])
    assert cause in str(hub.log.error.call_args.args[-1])
    assert not any("command" in each for each in hub.services)
    assert servers_environment() == {}


def test_a_bad_port_is_named():
    with pytest.raises(ValueError, match="80a"):
        configure_hub(Config(), port="80a")
