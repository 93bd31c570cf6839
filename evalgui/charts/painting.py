"""Helpers for colors, pens and direction-aware text."""

from html import escape

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QTextOption

from evalgui.charts.theme import Theme
from evalgui.text import bidi
from evalgui.views.core.chart import Tone

_LEFT_TO_RIGHT_MARK = "\u200e"
ALIGN_CENTER = Qt.AlignmentFlag.AlignCenter
ALIGN_LEFT = (
    Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute | Qt.AlignmentFlag.AlignVCenter
)
ALIGN_RIGHT = (
    Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignAbsolute | Qt.AlignmentFlag.AlignVCenter
)


def get_layout_direction(theme: Theme) -> Qt.LayoutDirection:
    return (
        Qt.LayoutDirection.RightToLeft
        if theme.localizer.is_right_to_left
        else Qt.LayoutDirection.LeftToRight
    )


def get_leading_alignment(theme: Theme) -> Qt.AlignmentFlag:
    return ALIGN_RIGHT if theme.localizer.is_right_to_left else ALIGN_LEFT


def create_color(theme: Theme, tone: Tone | str, opacity: float = 1.0) -> QColor:
    color = QColor(theme.get_color(tone))
    color.setAlphaF(opacity)
    return color


def get_rgba(theme: Theme, tone: Tone | str) -> list[int]:
    return [*bytes.fromhex(theme.get_color(tone)[1:]), 255]


def create_pen(
    theme: Theme, tone: Tone | str, width: float = 1.0, dash_pattern: tuple[float, ...] = ()
) -> QPen:
    pen = QPen(create_color(theme, tone), width * theme.pixel_ratio)
    pen.setCosmetic(True)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    if dash_pattern:
        pen.setDashPattern(list(dash_pattern))
    return pen


def measure_text_width(font: QFont, text: str) -> float:
    return QFontMetricsF(font).horizontalAdvance(text)


def elide_text(font: QFont, text: str, width: float) -> str:
    return QFontMetricsF(font).elidedText(text, Qt.TextElideMode.ElideRight, width + 1)


def draw_text(
    painter: QPainter,
    theme: Theme,
    rect: QRectF,
    text: str,
    alignment: Qt.AlignmentFlag = ALIGN_CENTER,
) -> None:
    """Draw `text` on one line, elided to the width of `rect`."""
    option = QTextOption(alignment)
    option.setTextDirection(get_layout_direction(theme))
    option.setWrapMode(QTextOption.WrapMode.NoWrap)
    line = elide_text(painter.font(), text.replace("\n", " "), rect.width())
    # Extend `rect` vertically, or it would clip the font's tall Arabic line.
    painter.drawText(rect.adjusted(0, -12, 0, 12), line, option)


def draw_wrapped_text(
    painter: QPainter,
    theme: Theme,
    rect: QRectF,
    text: str,
    alignment: Qt.AlignmentFlag = ALIGN_CENTER,
) -> None:
    option = QTextOption(alignment)
    option.setTextDirection(get_layout_direction(theme))
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    painter.drawText(rect, text, option)


def add_direction_mark(theme: Theme, text: str) -> str:
    """Prefix a bidi mark where needed, for widgets that infer direction from the first letter."""
    if theme.localizer.is_right_to_left:
        return text and bidi.RLM + text
    return _LEFT_TO_RIGHT_MARK + text if bidi.has_right_to_left(text) else text


def format_tooltip_html(theme: Theme, text: str) -> str:
    """Return `text` as an escaped HTML paragraph, because Qt parses tooltips as HTML."""
    direction = "rtl" if theme.localizer.is_right_to_left else "ltr"
    body = escape(text).replace("\n", "<br>")
    return f'<p dir="{direction}">{body}</p>' if text else ""
