"""Stage 4: validates the columns that have a role and builds the `Dataset`."""
