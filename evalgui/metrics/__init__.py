"""Metric definitions and the summary statistics that they read. Depends on NumPy only."""
