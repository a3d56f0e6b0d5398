"""GPUs: what each vendor's driver says, and which of them are ours."""
