"""Threshold analysis: sweeps, decision metrics, cross-validation and metric recommendation."""
