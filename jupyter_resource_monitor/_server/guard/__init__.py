"""Joins the guard to the Jupyter server."""
