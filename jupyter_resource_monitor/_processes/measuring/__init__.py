"""Reads our processes from the operating system, within a budget of CPU time."""
