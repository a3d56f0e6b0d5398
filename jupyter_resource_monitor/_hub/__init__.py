"""The JupyterHub service that shows an admin every user's server.

Servers send `reports.py`. `servers.py` keeps each one's present state, and `storage.py` its past.
"""
