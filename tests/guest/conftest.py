# Those tests write to /sys/fs/cgroup, so only test_guest.py may start them.
collect_ignore = ["inside"]
