"""Creates the widget for a chart or a matrix."""

from typing import TYPE_CHECKING

from evalgui.charts.heatmap import MatrixWidget
from evalgui.charts.theme import Theme
from evalgui.views.core.chart import Chart, Matrix

if TYPE_CHECKING:
    from evalgui.charts.plot import ChartWidget


def create_plot_widget(block: Chart | Matrix, theme: Theme) -> "ChartWidget | MatrixWidget":
    """Return a widget for `block`. After a resize, `paint_to` renders it without showing it."""
    if isinstance(block, Matrix):
        matrix_widget = MatrixWidget()
        matrix_widget.show_block(block, theme)
        return matrix_widget
    # Imported lazily: pyqtgraph takes about 0.25 s to load, and the start page does not use it.
    from evalgui.charts.plot import ChartWidget

    chart_widget = ChartWidget()
    chart_widget.show_block(block, theme)
    return chart_widget
