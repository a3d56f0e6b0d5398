"""The server's side of kernels that run on another machine."""
