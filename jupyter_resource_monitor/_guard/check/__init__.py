"""The allocation check: a library inside each kernel, and the channel through which it asks."""
