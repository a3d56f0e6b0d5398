# Those tests start daemons and make cgroups, so only test_platforms.py may start them.
collect_ignore = ["inside"]
