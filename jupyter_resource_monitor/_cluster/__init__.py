"""The nodes of a Ray cluster, from its dashboard. Ray itself is never imported."""
