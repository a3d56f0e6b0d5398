"""Reads the operating system: processes, cgroups, GPUs, disks and the network."""
