"""Import drafts: tables with provisional roles, and their previews."""
