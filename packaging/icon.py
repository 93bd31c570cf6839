"""Converts the application icon to the Windows and macOS formats."""

from pathlib import Path

from PIL import Image
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from evalgui.data.resources import get_resource_path

_SIZE_PX = 1024


def write_icon(output_path: Path) -> None:
    """Write the icon in the format of the extension, .ico or .icns. Pillow adds smaller sizes."""
    image = QImage(_SIZE_PX, _SIZE_PX, QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(get_resource_path("icons", "app.svg"))).render(painter)
    Image.frombytes("RGBA", (_SIZE_PX, _SIZE_PX), bytes(image.constBits())).save(output_path)
