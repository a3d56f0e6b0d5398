"""Reports to the hub's service, where `configure_hub` has set one up."""
