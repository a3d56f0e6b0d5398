"""Interrupts a runaway cell just before the OOM killer would end its kernel."""
