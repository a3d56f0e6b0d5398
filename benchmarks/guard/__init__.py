"""What the guard saves, how near the limit it lets work come, and what it costs."""
