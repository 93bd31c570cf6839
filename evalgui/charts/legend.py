"""The title and legend of a chart, placed above the plot area so that they hide no data."""

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from evalgui.charts import layers
from evalgui.charts.fonts import create_font
from evalgui.charts.painting import (
    create_color,
    draw_text,
    get_leading_alignment,
    measure_text_width,
)
from evalgui.charts.theme import Theme
from evalgui.views.core.chart import Band, Bars, Chart, Density, Layer, Line, Points, ReferenceLine

_SWATCH_WIDTH_PX = 16
_ENTRY_SPACING_PX = 12


def has_multiple_series(chart: Chart) -> bool:
    lines = [layer for layer in chart.layers if isinstance(layer, Line)]
    return len({line.tone for line in lines if isinstance(line.tone, int)}) > 1


class Legend:
    def __init__(self, chart: Chart, theme: Theme, width: float) -> None:
        self._chart, self._theme, self._width = chart, theme, width
        self._font = create_font(theme.font_size - 2)
        self._line_height = theme.font_size + 4
        self._entries: list[tuple[Layer, QRectF]] = []
        x, y = 0.0, self._line_height + 2 if chart.title else 0
        for layer in {layer.label: layer for layer in chart.layers if layer.label}.values():
            entry_width = min(
                _SWATCH_WIDTH_PX + 5 + measure_text_width(self._font, layer.label), width
            )
            if x and x + entry_width > width:
                x, y = 0, y + self._line_height
            self._entries.append((layer, QRectF(x, y, entry_width, self._line_height)))
            x += entry_width + _ENTRY_SPACING_PX
        self.height = y + (self._line_height if self._entries else 0) + 6

    def paint(self, painter: QPainter) -> None:
        theme = self._theme
        painter.setPen(create_color(theme, "text"))
        painter.setFont(create_font(theme.font_size - 1, bold=True))
        draw_text(
            painter,
            theme,
            QRectF(0, 0, self._width, self._line_height),
            self._chart.title,
            get_leading_alignment(theme),
        )
        painter.setFont(self._font)
        for layer, rect in self._entries:
            self._paint_swatch(
                painter,
                layer,
                self._mirror_if_right_to_left(
                    QRectF(rect.x(), rect.y(), _SWATCH_WIDTH_PX, rect.height())
                ),
            )
            painter.setPen(create_color(theme, "text"))
            label_rect = self._mirror_if_right_to_left(rect.adjusted(_SWATCH_WIDTH_PX + 5, 0, 0, 0))
            draw_text(painter, theme, label_rect, layer.label, get_leading_alignment(theme))

    def _mirror_if_right_to_left(self, rect: QRectF) -> QRectF:
        if self._theme.localizer.is_right_to_left:
            rect.moveLeft(self._width - rect.right())
        return rect

    def _paint_swatch(self, painter: QPainter, layer: Layer, rect: QRectF) -> None:
        theme, center = self._theme, rect.center()
        painter.save()
        if isinstance(layer, Points):
            style = layers.create_point_style(theme, layer)
            painter.translate(center)
            size = min(max(style["size"], 7), theme.font_size - 4)
            pg.graphicsItems.ScatterPlotItem.drawSymbol(
                painter, style["symbol"], size, style["pen"], style["brush"]
            )
        elif isinstance(layer, Band | Bars | Density):
            painter.setBrush(create_color(theme, layer.tone, layers.get_fill_opacity(layer)))
            painter.setPen(Qt.PenStyle.NoPen)
            if isinstance(layer, Bars):
                painter.setPen(layers.create_bar_pen(theme, layer))
            painter.drawRect(QRectF(rect.left() + 1, center.y() - 4, _SWATCH_WIDTH_PX - 2, 9))
        else:
            is_multi_series = has_multiple_series(self._chart)
            painter.setPen(layers.create_line_pen(theme, layer, multi_series=is_multi_series))
            is_vertical = isinstance(layer, ReferenceLine) and layer.is_vertical
            half_line = QPointF(0, 6) if is_vertical else QPointF(_SWATCH_WIDTH_PX / 2, 0)
            painter.drawLine(center - half_line, center + half_line)
        painter.restore()
