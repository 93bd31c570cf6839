"""The import pipeline: formats, table, reshape, inference, assembly."""
