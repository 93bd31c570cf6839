"""The in-memory table, its columns, and the parsing of cell values."""
