"""Confidence intervals and bootstrap replicates for each kind of metric."""
