"""Refuses memory to what is about to fill it, or else interrupts, pauses or ends that work."""
