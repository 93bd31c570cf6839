"""Analyses of a dataset under given settings: estimates, thresholds, comparisons, diagnostics."""
