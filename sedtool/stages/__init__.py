"""One plain function for each command. This is the Python API."""
