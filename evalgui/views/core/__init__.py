"""The state, the block types and the view declarations that all views use."""
