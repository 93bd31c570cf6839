"""The Evaluate workspace: the default views of an opened file."""
