"""Queries over the rows of an evaluation."""
