"""Joins the record of cell runs to the server's kernels, its samples and its events."""
