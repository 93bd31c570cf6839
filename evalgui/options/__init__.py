"""The option definitions that the command line and the Python API share."""
