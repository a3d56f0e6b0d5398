# IPython runs this in the user's namespace as a kernel starts, so it has no docstring and leaves
# no name behind. The kernel's environment may have any Python 3, and need not have our package.


def _start_resource_monitor() -> None:
    import faulthandler
    import json
    import os
    import sys

    settings = json.loads(os.environ.pop("JUPYTER_RESOURCE_MONITOR_STARTUP"))
    del os.environ["PYTHONSTARTUP"]
    try:
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        if not faulthandler.is_enabled():  # The user's own choice of a file stands.
            faulthandler.enable(os.open(settings["crash_report"], flags, 0o600))
        # Yama lets only an ancestor read a process, and py-spy is the server's child.
        if settings["reader"] and os.path.exists("/proc/sys/kernel/yama"):
            import ctypes

            set_ptracer = 0x59616D61
            ctypes.CDLL(None).prctl(set_ptracer, ctypes.c_ulong(settings["reader"]), 0, 0, 0)
    except (ImportError, OSError):
        pass
    if own := settings["own_startup"]:
        os.environ["PYTHONSTARTUP"] = globals()["__file__"] = own
        if "IPython" in sys.modules and os.path.isfile(own):
            sys.modules["IPython"].get_ipython().safe_execfile(own, globals())


try:
    _start_resource_monitor()
finally:
    del _start_resource_monitor
