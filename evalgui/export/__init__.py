"""Machine-readable output: JSON, CSV, DataFrames, scripts and command lines."""
