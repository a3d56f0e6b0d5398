"""`jupyter resources size`."""
