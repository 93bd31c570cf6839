"""The Diagnose workspace: calibration, slices and residuals."""
