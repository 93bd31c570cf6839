"""Stage 3: infers the column roles and the task."""
