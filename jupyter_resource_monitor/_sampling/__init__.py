"""Decides what to read and when, and feeds the readings to the model."""
