"""Parameters fitted on data: decision thresholds."""
