"""Renders a chart or a matrix as a vector PDF. Call these functions in the GUI thread only."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import shiboken6
from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QSizeF
from PySide6.QtGui import QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtWidgets import QApplication

from evalgui.charts.theme import Theme
from evalgui.charts.widget_factory import create_plot_widget
from evalgui.data.message import InputError, Message
from evalgui.text.localizer import Localizer
from evalgui.views.core.chart import Chart, Matrix

Size = tuple[int, int]
"""Width and height in pixels."""
# Fonts and pens are sized in pixels, so they would be tiny at a printer's resolution.
_PIXELS_PER_INCH = 96
_DESCENDER_MARGIN_PX = 4


def get_default_size(block: Chart | Matrix) -> Size:
    if isinstance(block, Chart):
        return 560, max(420, block.min_height)
    height = min(300 + 40 * len(block.class_names), 900)
    return height + 60, height


def _paint_block(
    block: Chart | Matrix, localizer: Localizer, size: Size, device: QPaintDevice
) -> None:
    widget = create_plot_widget(block, Theme(localizer))
    painter = QPainter(device)
    try:
        widget.setFixedSize(size[0], size[1] - _DESCENDER_MARGIN_PX)
        widget.paint_to(painter)
    finally:
        painter.end()
        # Delete it now, because the garbage collector could destroy it in a worker thread.
        shiboken6.delete(widget)


def render_pdf(block: Chart | Matrix, localizer: Localizer, size: Size | None = None) -> bytes:
    """Return `block` as a one-page vector PDF in the light theme.

    `typesetter.convert_pdf` converts the result to PNG or SVG.
    """
    size = size or get_default_size(block)
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setResolution(_PIXELS_PER_INCH)
    size_inches = QSizeF(*size) / _PIXELS_PER_INCH
    exact_match = QPageSize.SizeMatchPolicy.ExactMatch
    writer.setPageSize(QPageSize(size_inches, QPageSize.Unit.Inch, "", exact_match))
    writer.setPageMargins(QMarginsF())
    _paint_block(block, localizer, size, writer)
    return bytes(buffer.data().data())


_APPLICATION_LOCK = threading.Lock()


@contextmanager
def ensure_qt_application() -> Iterator[None]:
    """Reuse the running QApplication, or create an offscreen one until the context exits.

    Raise `InputError` if the running application belongs to another thread.
    """
    with _APPLICATION_LOCK:
        existing_application = QApplication.instance()
        if existing_application is not None:
            if not existing_application.thread().isCurrentThread():
                raise InputError(Message("report.wrong_thread"))
            yield
            return
        application = QApplication(["evalgui", "-platform", "offscreen"])
        try:
            yield
        finally:
            # A process can have only one QApplication, and a later window needs the real platform.
            application.shutdown()
