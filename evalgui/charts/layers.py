"""Converts chart layers to pyqtgraph items."""

import dataclasses
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem

from evalgui.charts.painting import create_color, create_pen, get_rgba
from evalgui.charts.theme import Theme
from evalgui.data.arrays import Floats
from evalgui.views.core.chart import (
    Band,
    Bars,
    Density,
    Layer,
    Line,
    Points,
    ReferenceLine,
    Whiskers,
)

_SYMBOLS = {"circle": "o", "ring": "o", "square": "s", "triangle": "t1"}
_SYMBOL_SIZES = {"small": 2.5, "medium": 4.0, "large": 6.0}
_Z_VALUES = {Density: 0, Band: 1, Bars: 2, Line: 3, Whiskers: 4, ReferenceLine: 5, Points: 6}
_DASH_PATTERN = 4.0, 3.0


def has_same_appearance(old: Layer, new: Layer) -> bool:
    """Return whether `old` and `new` are equal, ignoring `label` and `format_tooltip`."""
    if type(old) is not type(new):
        return False
    for field in dataclasses.fields(old):
        old_value, new_value = getattr(old, field.name), getattr(new, field.name)
        if old_value is new_value or field.name in ("label", "format_tooltip"):
            continue
        if isinstance(old_value, np.ndarray):
            if not np.array_equal(old_value, new_value, equal_nan=True):
                return False
        elif old_value != new_value:
            return False
    return True


def create_line_pen(
    theme: Theme, layer: Line | ReferenceLine | Whiskers, *, multi_series: bool
) -> QPen:
    width = theme.line_width
    if isinstance(layer, Whiskers):
        return create_pen(theme, layer.tone, width * 0.8)
    if layer.is_dashed if isinstance(layer, ReferenceLine) else layer.style == "dashed":
        return create_pen(theme, layer.tone, width * 0.6, _DASH_PATTERN)
    if isinstance(layer, Line) and layer.style == "thin":
        return create_pen(theme, layer.tone, width / 2)
    return create_pen(
        theme, layer.tone, width, theme.get_dash_pattern(layer.tone) if multi_series else ()
    )


def create_point_style(theme: Theme, layer: Points) -> dict[str, Any]:
    is_ring, is_dense = layer.symbol == "ring", layer.size == "small" and len(layer.x) > 150
    return {
        "symbol": _SYMBOLS[layer.symbol],
        "size": _SYMBOL_SIZES[layer.size] * (theme.line_width + 2) / 2,
        "pen": create_pen(theme, layer.tone, theme.line_width)
        if is_ring
        else QPen(Qt.PenStyle.NoPen),
        "brush": QBrush(
            create_color(theme, "surface" if is_ring else layer.tone, 0.5 if is_dense else 1)
        ),
    }


def get_fill_opacity(layer: Band | Bars | Density) -> float:
    return {Band: 0.16, Bars: 0.42, Density: 0.7}[type(layer)]


def _create_polygon_item(x: Floats, y: Floats, fill: QBrush, outline: QPen) -> QGraphicsPathItem:
    is_finite = np.isfinite(x) & np.isfinite(y)
    item = QGraphicsPathItem(
        pg.arrayToQPath(x[is_finite], y[is_finite]) if is_finite.any() else QPainterPath()
    )
    item.setBrush(fill)
    item.setPen(outline)
    return item


def create_bar_pen(theme: Theme, layer: Bars) -> QPen:
    """Return the outline pen. Dashes distinguish overlapping histograms without color."""
    return create_pen(
        theme, layer.tone, theme.line_width * 0.7, (3, 1.5) if layer.is_hatched else ()
    )


def _create_density_image_item(theme: Theme, layer: Density) -> Any:
    counts = layer.counts
    min_count = counts[counts > 0].min(initial=np.inf)
    # A log scale and a minimum alpha keep single outliers visible beside dense regions.
    log_counts = np.log1p(counts / min_count)
    pixels = np.empty((*counts.shape, 4), dtype=np.uint8)
    pixels[...] = get_rgba(theme, layer.tone)
    pixels[..., 3] = np.where(counts > 0, 35 + 220 * log_counts / (log_counts.max() or 1), 0)
    item = pg.ImageItem(pixels, axisOrder="row-major", levels=(0, 255))
    (left, right), (bottom, top) = layer.x_range, layer.y_range
    item.setRect(QRectF(left, bottom, right - left, top - bottom))
    return item


def _create_graphics_item(theme: Theme, layer: Layer, multi_series: bool) -> Any:
    if isinstance(layer, Density):
        return _create_density_image_item(theme, layer)
    if isinstance(layer, Points):
        is_finite = np.isfinite(layer.x) & np.isfinite(layer.y)
        style = create_point_style(theme, layer)
        should_cache = len(layer.x) > 50
        return pg.ScatterPlotItem(
            layer.x[is_finite], layer.y[is_finite], useCache=should_cache, antialias=True, **style
        )
    if isinstance(layer, Band | Bars):
        fill = QBrush(create_color(theme, layer.tone, get_fill_opacity(layer)))
        if isinstance(layer, Bars):
            outline_heights = np.concatenate([[0], layer.heights.repeat(2), [0]])
            return _create_polygon_item(
                layer.edges.repeat(2), outline_heights, fill, create_bar_pen(theme, layer)
            )
        x, y = np.append(layer.x, layer.x[::-1]), np.append(layer.low, layer.high[::-1])
        return _create_polygon_item(x, y, fill, QPen(Qt.PenStyle.NoPen))
    line_pen = create_line_pen(theme, layer, multi_series=multi_series)
    if isinstance(layer, ReferenceLine):
        return pg.InfiniteLine(layer.position, angle=90 if layer.is_vertical else 0, pen=line_pen)
    x, y = get_layer_coordinates(layer)
    is_finite = np.isfinite(x) & np.isfinite(y)
    is_connected = is_finite & np.append(is_finite[1:], False)
    if isinstance(layer, Whiskers):
        is_connected[1::2] = False
    item = QGraphicsPathItem(
        pg.arrayToQPath(x[is_finite], y[is_finite], is_connected[is_finite].astype(np.int32))
    )
    item.setPen(line_pen)
    return item


def create_layer_item(theme: Theme, layer: Layer, *, multi_series: bool) -> Any:
    """Return the graphics item of `layer`, with the z value of its layer type."""
    item = _create_graphics_item(theme, layer, multi_series)
    is_guide = isinstance(layer, Line) and layer.style != "solid"
    item.setZValue(_Z_VALUES[type(layer)] - is_guide / 2)
    return item


def get_layer_coordinates(layer: Layer) -> tuple[Floats, Floats]:
    """Return the x and y values that the axis ranges must include. Their lengths may differ."""
    empty = np.empty(0)
    if isinstance(layer, Line | Points):
        return np.asarray(layer.x, dtype=np.float64), np.asarray(layer.y, dtype=np.float64)
    if isinstance(layer, Band):
        return layer.x, np.append(layer.low, layer.high)
    if isinstance(layer, Bars):
        return layer.edges, np.append(layer.heights, 0)
    if isinstance(layer, Density):
        return np.array(layer.x_range), np.array(layer.y_range)
    if isinstance(layer, ReferenceLine):
        positions = np.array([layer.position], dtype=np.float64)
        return (positions, empty) if layer.is_vertical else (empty, positions)
    positions = np.asarray(layer.positions, dtype=np.float64).repeat(2)
    endpoints = np.column_stack([layer.low, layer.high]).ravel()
    return (endpoints, positions) if layer.is_horizontal else (positions, endpoints)
