"""Asks a kernel what holds its memory, and has it give some back."""
