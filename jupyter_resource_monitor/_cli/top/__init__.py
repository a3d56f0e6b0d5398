"""`jupyter resources top`."""
