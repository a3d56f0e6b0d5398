from traitlets.config import Config

from jupyter_resource_monitor._server.app import ResourceMonitor


def configured(*flags, **settings):
    """Returns the extension, after it has loaded its configuration twice, as under a server."""
    app = ResourceMonitor(config=Config({"ResourceMonitor": settings}))
    app.update_config(app.config)
    app.parse_command_line([f"--ResourceMonitor.{flag}" for flag in flags])
    return app
