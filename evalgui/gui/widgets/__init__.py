"""Widgets that display blocks and accept input."""
