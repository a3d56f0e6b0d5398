"""Saves a kernel's variables to disk, and restores them."""
