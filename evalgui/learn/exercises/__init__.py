"""Generated and custom questions, and the grading of answers."""
