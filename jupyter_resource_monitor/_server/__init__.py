"""All that knows Jupyter Server."""
