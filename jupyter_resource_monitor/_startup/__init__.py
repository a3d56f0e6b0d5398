"""What an IPython kernel on this machine is given as it starts."""
