"""Small parts that every feature uses."""
