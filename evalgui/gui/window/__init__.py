"""The main window and its permanent widgets."""
