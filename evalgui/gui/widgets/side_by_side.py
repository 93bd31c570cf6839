"""The widget for plots in one row, or in one column if the dock is tall or narrow."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from evalgui.charts.theme import Theme
from evalgui.charts.widget_factory import create_plot_widget
from evalgui.views.core.blocks import SideBySide
from evalgui.views.core.chart import Chart, Matrix

_MIN_PLOT_WIDTH_PX = 170


class PlotsWidget(QWidget):
    action_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.block: SideBySide | Chart | Matrix = SideBySide(())
        self.plots: list[Any] = []
        self._box_layout = QBoxLayout(QBoxLayout.Direction.LeftToRight, self)
        self._box_layout.setContentsMargins(0, 0, 0, 0)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_block(self, block: SideBySide | Chart | Matrix, theme: Theme) -> None:
        self.block = block
        items = block.items if isinstance(block, SideBySide) else (block,)
        if not self.plots:
            self.plots = [create_plot_widget(item, theme) for item in items]
            for plot in self.plots:
                plot.action_requested.connect(self.action_requested)
                self._box_layout.addWidget(plot, 1)
        for plot, item in zip(self.plots, items, strict=True):
            plot.sibling_charts = tuple(
                sibling for sibling in items if isinstance(sibling, Chart) and sibling is not item
            )
            plot.show_block(item, theme)

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_narrow = self.width() < _MIN_PLOT_WIDTH_PX * len(self.plots)
        # Use the height of the viewport, because this widget's height depends on the direction.
        content = self.parentWidget()
        viewport = content.parentWidget() if content else None
        is_tall = (
            viewport is not None
            and viewport.height() > max(self.width(), 480)
            and len(self.plots) == 2
            and self.width() < 600
        )
        horizontal, vertical = QBoxLayout.Direction.LeftToRight, QBoxLayout.Direction.TopToBottom
        self._box_layout.setDirection(vertical if is_narrow or is_tall else horizontal)
