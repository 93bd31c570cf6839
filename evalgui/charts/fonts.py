"""Loads the bundled fonts, so that text rendering does not depend on installed fonts."""

from PySide6.QtGui import QFont, QFontDatabase, QGuiApplication

from evalgui.data.resources import get_resource_path

_FONT_FAMILIES = ["IBM Plex Sans Arabic", "IBM Plex Sans"]


def _register_fonts() -> None:
    application = QGuiApplication.instance()
    assert application is not None
    if not application.property("has_fonts"):
        application.setProperty("has_fonts", True)
        for path in sorted(get_resource_path("fonts").glob("*.ttf")):
            QFontDatabase.addApplicationFont(str(path))


def create_font(pixel_size: float, *, bold: bool = False) -> QFont:
    _register_fonts()
    font = QFont(_FONT_FAMILIES)
    font.setPixelSize(round(pixel_size))
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    # Disable localized forms: their digits in Arabic text cannot be copied from a PDF.
    font.setFeature(QFont.Tag("locl"), 0)
    return font
