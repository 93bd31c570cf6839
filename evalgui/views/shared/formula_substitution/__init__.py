"""Metric formulas with the values of one model substituted, as LaTeX."""
