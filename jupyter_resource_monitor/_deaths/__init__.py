"""Explains why a kernel, another process or an earlier server died."""
