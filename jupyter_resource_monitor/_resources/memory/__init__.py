"""Memory: the limit that applies, use against it, and where that is heading."""
