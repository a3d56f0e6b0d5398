"""Reads every resource again and again, and makes a snapshot of each sample."""
