from traitlets.config import Config
from traitlets.config.loader import KVArgParseConfigLoader

from jupyter_resource_monitor._server.app import ResourceMonitor


def configured(*flags, **settings):
    """Returns the extension, after it has loaded its configuration twice, as under a server."""
    config = Config({"ResourceMonitor": settings})
    config.merge(KVArgParseConfigLoader([f"--ResourceMonitor.{f}" for f in flags]).load_config())
    app = ResourceMonitor(config=config)
    app.update_config(config)
    return app
