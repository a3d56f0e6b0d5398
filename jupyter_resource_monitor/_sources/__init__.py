"""One module for each outside thing that is read. Nothing here imports Jupyter."""
