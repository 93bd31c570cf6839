"""Stage 2: filters, pivots and joins the tables to one row per case."""
