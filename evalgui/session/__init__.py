"""Opening and querying an evaluation, independent of the user interface."""
