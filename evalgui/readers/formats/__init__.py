"""Stage 1: parses a file or an in-memory object into a `Table`."""
