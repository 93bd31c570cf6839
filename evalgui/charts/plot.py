"""The widget for a `Chart` block."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFocusEvent, QMouseEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip

from evalgui.charts.axis import Ticks, configure_axis, paint_category_labels
from evalgui.charts.layers import create_layer_item, get_layer_coordinates, has_same_appearance
from evalgui.charts.legend import Legend, has_multiple_series
from evalgui.charts.painting import create_color, create_pen, format_tooltip_html
from evalgui.charts.theme import Theme
from evalgui.views.core.chart import Axis, Bars, Chart, Layer, Line, Points

Range = tuple[float, float]
_HOVER_RADIUS_PX = 24


def _compute_axis_range(axis: Axis, chart: Chart, axis_index: int) -> Range:
    """Return the range of `axis` with margins. `axis_index` is 0 for x and 1 for y."""
    if axis.categories and axis.range is None:
        return -0.5, len(axis.categories) - 0.5
    values = np.concatenate(
        [
            axis.range or (),
            *(
                ()
                if axis.range
                else (get_layer_coordinates(layer)[axis_index] for layer in chart.layers)
            ),
        ]
    )
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    span = high - low if high - low > abs(high) * 1e-12 else 20 * max(abs(high), 1)
    margin = span * (0.025 if axis.range else 0.05)
    has_zero_baseline = (
        axis_index == 1 and low == 0 and any(isinstance(layer, Bars) for layer in chart.layers)
    )
    return low if has_zero_baseline else low - margin, high + margin


class ChartWidget(pg.GraphicsView):  # type: ignore[misc]
    """Recreates only the items of changed layers, which keeps a threshold drag cheap."""

    action_requested = Signal(object)

    def __init__(self) -> None:
        self.block = Chart("", Axis(), Axis(), ())
        self.sibling_charts: tuple[Chart, ...] = ()
        """The other charts in the same row. Their plot areas share one top edge."""
        self._theme = Theme()
        self._layer_items: list[tuple[Layer, Any]] = []
        self._layout_key: object = None
        self._ticks: tuple[Ticks, Ticks] = [], []
        self._zoom_ranges: tuple[Range, Range] | None = None
        self._selection_corners: tuple[QPointF, QPointF] | None = None
        self._hovered_point: QPointF | None = None
        self._is_press_in_plot = False
        """The last press was a left click in the plot area, not on the legend or an axis."""
        self._root_item: Any = None
        super().__init__(background=None)
        self._legend = Legend(self.block, self._theme, 0)
        self._root_item = pg.GraphicsWidget()
        self._view_box = pg.ViewBox(self._root_item, enableMouse=False, enableMenu=False)
        self._axes = [
            pg.AxisItem(orientation, parent=self._root_item) for orientation in ("bottom", "left")
        ]
        self._view_box.disableAutoRange()
        for axis in self._axes:
            axis.enableAutoSIPrefix(False)
        self.scene().addItem(self._root_item)
        self.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def sizeHint(self) -> QSize:
        return QSize(160, self.minimumHeight())

    def show_block(self, chart: Chart, theme: Theme) -> None:
        is_restyled = theme != self._theme or has_multiple_series(chart) != has_multiple_series(
            self.block
        )
        if (chart.x, chart.y) != (self.block.x, self.block.y):
            self._zoom_ranges = None
        self.block, self._theme = chart, theme
        unused, self._layer_items = self._layer_items, []
        for layer in chart.layers:
            reusable = next(
                (
                    pair
                    for pair in unused
                    if not is_restyled and has_same_appearance(pair[0], layer)
                ),
                None,
            )
            if reusable:
                unused = [pair for pair in unused if pair is not reusable]
                item = reusable[1]
            else:
                item = create_layer_item(theme, layer, multi_series=has_multiple_series(chart))
                self._view_box.addItem(item, ignoreBounds=True)
            self._layer_items.append((layer, item))
        for _, item in unused:
            self._view_box.removeItem(item)
        self.setAccessibleName(chart.title or chart.x.label)
        self.setAccessibleDescription(
            "; ".join(layer.label for layer in chart.layers if layer.label)
        )
        drag_handler = chart.on_drag or chart.on_range
        self.viewport().setCursor(
            Qt.CursorShape.CrossCursor if drag_handler else Qt.CursorShape.ArrowCursor
        )
        self._update_layout()

    def _update_layout(self) -> None:
        chart, theme, width, height = self.block, self._theme, self.width(), self.height()
        self._legend = Legend(chart, theme, width - 8)
        top = max(
            Legend(sibling, theme, width - 8).height for sibling in (chart, *self.sibling_charts)
        )
        self.setMinimumHeight(round(max(chart.min_height, top + 9 * theme.font_size)))
        x_range, y_range = self._zoom_ranges or (
            _compute_axis_range(chart.x, chart, 0),
            _compute_axis_range(chart.y, chart, 1),
        )
        layout_key = chart.x, chart.y, x_range, y_range, theme, width, height, top
        if layout_key != self._layout_key:
            self._layout_key = layout_key
            x_axis, y_axis = self._axes
            plot_height = max(height - top - 3 * theme.font_size, 10)
            y_ticks = configure_axis(y_axis, chart.y, y_range, theme, (plot_height, width))
            plot_width = max(width - y_axis.fixedWidth - 12, 10)
            self._ticks = (
                configure_axis(x_axis, chart.x, x_range, theme, (plot_width, height)),
                y_ticks,
            )
            plot_rect = QRectF(
                y_axis.fixedWidth, top, plot_width, max(height - top - x_axis.fixedHeight, 10)
            )
            self._view_box.setGeometry(plot_rect)
            y_axis.setGeometry(QRectF(0, top, y_axis.fixedWidth, plot_rect.height()))
            x_axis.setGeometry(
                QRectF(plot_rect.left(), plot_rect.bottom(), plot_width, x_axis.fixedHeight)
            )
            self._view_box.invertY(bool(chart.y.categories))
            self._view_box.setRange(xRange=x_range, yRange=y_range, padding=0)
            self._view_box.updateMatrix()
            x_axis.setRange(*x_range)
            y_axis.setRange(*(y_range[::-1] if chart.y.categories else y_range))
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if self._root_item is not None:
            self._update_layout()

    def paint_to(self, painter: QPainter) -> None:
        """Paint the chart at the size of the widget, with symbols as vector paths."""
        self.resizeEvent(None)
        scatter_items = [item for layer, item in self._layer_items if isinstance(layer, Points)]
        for item in scatter_items:
            item.setExportMode(True, {"antialias": True})
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        full_rect = QRectF(self.rect())
        self.drawBackground(painter, full_rect)
        self.scene().render(painter, full_rect, full_rect)
        self._paint_legend(painter)
        for item in scatter_items:
            item.setExportMode(False)

    def map_to_pixel(self, x: float, y: float) -> QPointF:
        return QPointF(self._view_box.mapViewToScene(QPointF(x, y)))

    def drawBackground(self, painter: QPainter, exposed_rect: QRectF | QRect) -> None:
        painter.fillRect(exposed_rect, create_color(self._theme, "surface"))
        plot_rect = self._view_box.geometry()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(create_pen(self._theme, "grid"))
        for value, _ in () if self.block.x.categories else self._ticks[0]:
            x = self.map_to_pixel(value, 0).x()
            painter.drawLine(QPointF(x, plot_rect.top()), QPointF(x, plot_rect.bottom()))
        for value, _ in self._ticks[1]:
            y = self.map_to_pixel(0, value).y()
            painter.drawLine(QPointF(plot_rect.left(), y), QPointF(plot_rect.right(), y))
        for axis, item, ticks in zip(
            (self.block.x, self.block.y), self._axes, self._ticks, strict=True
        ):
            if axis.categories:
                labels = [
                    (self.map_to_pixel(position, position), label) for position, label in ticks
                ]
                paint_category_labels(painter, self._theme, item, labels)
        painter.restore()

    def drawForeground(self, painter: QPainter, exposed_rect: QRectF | QRect) -> None:
        self._paint_legend(painter)
        painter.setPen(create_pen(self._theme, "accent", 1.5))
        painter.setBrush(create_color(self._theme, "accent", 0.15))
        if self._selection_corners:
            painter.drawRect(QRectF(*self._selection_corners))
        elif self._hovered_point is not None:
            painter.drawEllipse(self._hovered_point, 5, 5)
        if self.hasFocus():
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(QRectF(self.rect()).adjusted(1, 1, -1, -1))

    def _paint_legend(self, painter: QPainter) -> None:
        painter.save()
        painter.translate(4, 1)
        self._legend.paint(painter)
        painter.restore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_inside = self._view_box.geometry().contains(event.position())
        self._is_press_in_plot = is_inside and event.button() == Qt.MouseButton.LeftButton
        if self._is_press_in_plot:
            self._selection_corners = (
                (event.position(), event.position()) if self.block.on_range else None
            )
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        on_drag, self._hovered_point = self.block.on_drag, None
        if not event.buttons() & Qt.MouseButton.LeftButton:
            self._update_hover(event)
        elif self._selection_corners:
            self._selection_corners = self._selection_corners[0], event.position()
        elif on_drag and self._is_press_in_plot:
            point = self._view_box.mapSceneToView(event.position())
            self.action_requested.emit(lambda state: on_drag(state, point.x(), point.y()))
            return
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        corners = self._selection_corners
        on_range = self.block.on_range
        self._selection_corners = None
        if corners and on_range and (corners[0] - corners[1]).manhattanLength() > 6:
            selection = QRectF(*map(self._view_box.mapSceneToView, corners)).normalized()
            x_range = (selection.left(), selection.right())
            y_range = (selection.top(), selection.bottom())
            self.action_requested.emit(lambda state: on_range(state, x_range, y_range))
        self.viewport().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._zoom_ranges = None
        self._update_layout()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered_point = None
        self.viewport().update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom on Ctrl+wheel. Ignore other wheel events, so that they scroll the dock."""
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            event.ignore()
            return
        anchor = self._view_box.mapSceneToView(event.position())
        scale = 0.998 ** event.angleDelta().y()
        (left, right), (low, high) = self._view_box.viewRange()
        x_range = (
            anchor.x() + (left - anchor.x()) * scale,
            anchor.x() + (right - anchor.x()) * scale,
        )
        y_range = anchor.y() + (low - anchor.y()) * scale, anchor.y() + (high - anchor.y()) * scale
        full_range = _compute_axis_range(self.block.x, self.block, 0)
        visible_fraction = (x_range[1] - x_range[0]) / (full_range[1] - full_range[0])
        if visible_fraction > 1e-4:
            self._zoom_ranges = (x_range, y_range) if visible_fraction < 1 else None
            self._update_layout()

    def find_tooltip(self, position: QPointF) -> tuple[str, QPointF] | None:
        """Return the tooltip text and pixel position of the point that is nearest to `position`.

        Return None if no point with a tooltip lies within `_HOVER_RADIUS_PX`.
        """
        origin, unit = self.map_to_pixel(0, 0), self.map_to_pixel(1, 1) - self.map_to_pixel(0, 0)
        nearest, min_distance = None, float(_HOVER_RADIUS_PX)
        for layer in self.block.layers:
            if isinstance(layer, Line | Points) and layer.format_tooltip and len(layer.x):
                x, y = origin.x() + layer.x * unit.x(), origin.y() + layer.y * unit.y()
                distances = np.nan_to_num(np.hypot(x - position.x(), y - position.y()), nan=np.inf)
                point_index = int(distances.argmin())
                if distances[point_index] < min_distance:
                    min_distance = distances[point_index]
                    nearest = (
                        layer.format_tooltip(point_index),
                        QPointF(x[point_index], y[point_index]),
                    )
        return nearest

    def _update_hover(self, event: QMouseEvent) -> None:
        text, self._hovered_point = self.find_tooltip(event.position()) or ("", None)
        QToolTip.showText(
            event.globalPosition().toPoint(), format_tooltip_html(self._theme, text), self
        )
