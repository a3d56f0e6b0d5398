import socket

import pytest
from jupyterhub.app import JupyterHub
from traitlets.config import Config

from jupyter_resource_monitor import configure_hub
from jupyter_resource_monitor._common.hub import ORIGIN_VARIABLE

ACCESS = "access:services!service=resources"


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
def test_the_service_is_where_the_hub_is(settings, listens_on, host):
    c = Config({"JupyterHub": settings})
    configure_hub(c, port=9000)
    (service,) = c.JupyterHub.services
    assert service["url"] == c.Spawner.environment[ORIGIN_VARIABLE] == f"http://{host}:9000"
    assert f"--ip={listens_on}" in service["command"]


def test_what_the_admin_has_set_is_kept():
    c = Config()
    c.JupyterHub.services.append({"name": "culler"})
    c.JupyterHub.load_roles = [{"name": "user", "scopes": ["self", "shares!user"]}]
    c.KubeSpawner.environment.update({"COURSE": "stats"})
    configure_hub(c)
    hub = JupyterHub(config=c)
    assert [service["name"] for service in hub.services] == ["culler", "resources"]
    assert hub.load_roles == [{"name": "user", "scopes": ["self", "shares!user", ACCESS]}]
    assert set(c.KubeSpawner.environment) == {"COURSE", ORIGIN_VARIABLE}


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [
        ({}, {"port": "80a"}, "port"),
        ({"internal_ssl": True}, {}, "internal_ssl"),
        ({"services": [{"name": "resources"}]}, {}, "already"),
    ],
)
def test_a_refusal_names_its_cause(settings, options, cause):
    with pytest.raises(ValueError, match=cause):
        configure_hub(Config({"JupyterHub": settings}), **options)
