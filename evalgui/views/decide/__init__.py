"""The Decide workspace: primary metric, threshold and costs."""
