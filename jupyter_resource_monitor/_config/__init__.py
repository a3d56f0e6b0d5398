"""Settings and declared limits, as people write them."""
