"""Renders the bundled SVG icons in theme colors."""

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap, QPixmapCache
from PySide6.QtSvg import QSvgRenderer

from evalgui.charts.theme import Theme
from evalgui.data.resources import get_resource_path


def render_pixmap(name: str, color: str, size: int) -> QPixmap:
    cache_key, pixmap = f"{name} {color} {size}", QPixmap()
    if QPixmapCache.find(cache_key, pixmap):
        return pixmap
    svg = (
        get_resource_path("icons", f"{name}.svg").read_text("utf-8").replace("currentColor", color)
    )
    pixmap = QPixmap(2 * size, 2 * size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(svg.encode())).render(painter)
    pixmap.setDevicePixelRatio(2)
    QPixmapCache.insert(cache_key, pixmap)
    return pixmap


def create_icon(name: str, theme: Theme, tone: str = "text", size: int = 24) -> QIcon:
    return QIcon(render_pixmap(name, theme.get_color(tone), size))
