"""Dock widgets and the panels that they contain."""
