"""Serializes analysis results as the documented JSON records. Independent of the views."""
