"""A day of figures, for the charts and for download."""
