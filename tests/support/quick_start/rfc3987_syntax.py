"""jsonschema imports this optional package, which would add 2 s to the start of each server."""

raise ImportError
