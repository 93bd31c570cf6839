"""Teaching features (lesson, sandbox and exercises), built on the evaluation engine."""
