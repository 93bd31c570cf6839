"""The panel that lists the rows of the current selection."""

from evalgui.gui.panels.rows.panel import RowsPanel

__all__ = ["RowsPanel"]
