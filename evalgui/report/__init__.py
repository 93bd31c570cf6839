"""Builds report documents and renders them in each output format."""
