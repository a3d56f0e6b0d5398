"""`jupyter resources`."""
