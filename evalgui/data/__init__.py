"""Immutable values that all other layers share."""
