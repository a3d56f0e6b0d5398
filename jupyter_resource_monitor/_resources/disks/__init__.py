"""Disks and quotas."""
