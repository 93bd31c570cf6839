"""Views that build toolkit-independent blocks for the window, the terminal and the reports."""
