"""Applies the palette, font, style sheet and layout direction to the application."""

from functools import cache
from string import Template

from PySide6.QtCore import QLibraryInfo, QSize, QTranslator
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QFileDialog, QWidget

from evalgui.charts.fonts import create_font
from evalgui.charts.painting import get_layout_direction
from evalgui.charts.theme import Theme
from evalgui.data.resources import get_resource_path

_Role = QPalette.ColorRole
_PALETTE_TONES = {
    _Role.Window: "window",
    _Role.Base: "surface",
    _Role.AlternateBase: "hover",
    _Role.Button: "surface",
    _Role.ToolTipBase: "surface",
    _Role.WindowText: "text",
    _Role.Text: "text",
    _Role.ButtonText: "text",
    _Role.ToolTipText: "text",
    _Role.PlaceholderText: "muted",
    _Role.Highlight: "accent",
    _Role.Accent: "accent",
    _Role.Link: "accent",
    _Role.HighlightedText: "on_accent",
    _Role.Mid: "border",
}


@cache
def _render_style_sheet(is_dark: bool, is_projector: bool) -> str:
    theme = Theme(is_dark=is_dark, is_projector=is_projector)
    template = Template(get_resource_path("style.qss").read_text("utf-8"))
    values = {
        "size": str(theme.font_size),
        "large": str(theme.font_size + 2),
        "huge": str(theme.font_size + 9),
        "small": str(theme.font_size - 1),
        "icons": get_resource_path("icons").as_posix(),
    }
    return template.substitute(
        {name: values.get(name) or theme.get_color(name) for name in template.get_identifiers()}
    )


def apply_style_sheet(widget: QWidget, theme: Theme) -> None:
    """Style `widget`. Sheets are set per widget so that hidden pages can be restyled lazily."""
    style_sheet = _render_style_sheet(theme.is_dark, theme.is_projector)
    if widget.styleSheet() != style_sheet:
        widget.setStyleSheet(style_sheet)


def apply_theme(theme: Theme) -> None:
    palette = QPalette(QColor(theme.get_color("surface")), QColor(theme.get_color("window")))
    for role, tone in _PALETTE_TONES.items():
        palette.setColor(role, theme.get_color(tone))
    for role in (_Role.Text, _Role.ButtonText, _Role.WindowText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, theme.get_color("disabled"))
    QApplication.setPalette(palette)
    QApplication.setFont(create_font(theme.font_size))


def apply_language(application: QApplication, theme: Theme) -> None:
    """Set the layout direction, and install Qt's catalog for its standard texts such as OK."""
    translator = application.findChild(QTranslator, "qt") or QTranslator(application)
    translator.setObjectName("qt")
    application.removeTranslator(translator)
    directory = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    if theme.localizer.is_right_to_left and translator.load("qtbase_ar", directory):
        application.installTranslator(translator)
    application.setLayoutDirection(get_layout_direction(theme))


def apply_dialog_style(dialog: QDialog, theme: Theme) -> None:
    """Style `dialog`, and replace texts that Qt's Arabic catalog lacks or words differently."""
    apply_style_sheet(dialog, theme)
    for button_box in dialog.findChildren(QDialogButtonBox):
        if cancel_button := button_box.button(QDialogButtonBox.StandardButton.Cancel):
            cancel_button.setText(theme.localizer.translate("window.cancel"))
    if isinstance(dialog, QFileDialog):
        dialog.setLabelText(
            QFileDialog.DialogLabel.LookIn, theme.localizer.translate("window.look_in")
        )
        dialog.setLabelText(
            QFileDialog.DialogLabel.FileType, theme.localizer.translate("window.file_type")
        )
        # By default, the first Arabic file dialog is taller than a projector screen.
        dialog.resize((dialog.screen().availableSize() * 0.9).boundedTo(QSize(800, 500)))
