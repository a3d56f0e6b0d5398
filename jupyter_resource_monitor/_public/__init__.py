"""The public Python API, which the package exports."""
