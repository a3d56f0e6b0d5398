"""The public Python API. It imports the samplers only when called, to keep import quick."""
