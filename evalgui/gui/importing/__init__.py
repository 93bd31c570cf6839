"""GUI commands and dialogs that import predictions."""

from evalgui.gui.importing.opener import FileOpener

__all__ = ["FileOpener"]
