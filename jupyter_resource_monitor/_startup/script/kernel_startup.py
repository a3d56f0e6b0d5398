# IPython runs this in the user's namespace as a kernel starts, so it has no docstring and leaves
# no name behind. The kernel's environment may have any Python 3, and need not have our package.


def _start_resource_monitor() -> None:
    import faulthandler
    import json
    import os
    import sys
    from contextlib import suppress

    settings = json.loads(os.environ.pop("JUPYTER_RESOURCE_MONITOR_STARTUP"))
    del os.environ["PYTHONSTARTUP"]
    with suppress(KeyError, OSError):
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        if not faulthandler.is_enabled():  # The user's own choice of a file stands.
            faulthandler.enable(os.open(settings["crash_report"], flags, 0o600))
            if hasattr(os, "register_at_fork"):  # A pool can start workers that crash for ever.
                os.register_at_fork(after_in_child=faulthandler.disable)
    # Yama lets only an ancestor read a process, and py-spy is the server's child.
    if settings.get("reader") and os.path.exists("/proc/sys/kernel/yama"):
        with suppress(ImportError):
            import ctypes

            set_ptracer = 0x59616D61
            ctypes.CDLL(None).prctl(set_ptracer, ctypes.c_ulong(settings["reader"]), 0, 0, 0)
    with suppress(Exception), open(settings["giving_back"], encoding="utf-8") as file:
        exec(compile(f"{file.read()}\nGivingBack(pipe)", "<resource monitor>", "exec"), settings)
    if own := settings["own_startup"]:
        os.environ["PYTHONSTARTUP"] = globals()["__file__"] = own
        if "IPython" in sys.modules and os.path.isfile(own):
            sys.modules["IPython"].get_ipython().safe_execfile(own, globals())


try:
    _start_resource_monitor()
finally:
    del _start_resource_monitor
