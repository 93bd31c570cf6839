"""Renders charts and matrices for the window and for reports."""
