"""One module or folder for each resource. resource_list.py lists them."""
