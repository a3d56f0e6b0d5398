"""NVIDIA GPUs: what the driver says, and which of them are ours."""
