"""Our processes: which they are, what they use, and whose they are."""
