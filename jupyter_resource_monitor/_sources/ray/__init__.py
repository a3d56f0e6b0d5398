"""A Ray cluster, through its dashboard. Ray itself is never imported."""
