"""Shows what holds the memory inside a kernel, and frees it."""
