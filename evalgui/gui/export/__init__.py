"""GUI commands that save, report and copy results."""
