"""Metrics on subsets of the rows: folds and slices."""
