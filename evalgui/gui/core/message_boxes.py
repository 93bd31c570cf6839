"""Non-blocking message boxes. The user's choice is delivered to a callback."""

import platform
import traceback
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMessageBox

from evalgui.charts.painting import add_direction_mark
from evalgui.data.message import InputError
from evalgui.data.version import __version__
from evalgui.gui.core.app_context import AppContext
from evalgui.text.localizer import Localizer


def show_message(
    app_context: AppContext, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.Warning
) -> QMessageBox:
    box = _create_message_box(app_context, text, icon)
    box.open()
    return box


def show_question(
    app_context: AppContext, text: str, callbacks: dict[str, Callable[[], object]]
) -> QMessageBox:
    """Open a message box with one button per catalog key in `callbacks`, plus Cancel.

    The first button is the default.
    """
    box = _create_message_box(app_context, text, QMessageBox.Icon.Question)
    for index, (text_key, callback) in enumerate(callbacks.items()):
        button = box.addButton(
            app_context.localizer.translate(text_key), QMessageBox.ButtonRole.AcceptRole
        )
        button.clicked.connect(lambda _=False, callback=callback: callback())
        if index == 0:
            box.setDefaultButton(button)
    box.addButton(
        app_context.localizer.translate("window.cancel"), QMessageBox.ButtonRole.RejectRole
    )
    box.open()
    return box


def format_expected_error(localizer: Localizer, error: BaseException) -> str | None:
    """Return the message for an `InputError` or `MemoryError`, or None for any other `error`."""
    if isinstance(error, InputError):
        return localizer.translate(error.message)
    return localizer.translate("window.out_of_memory") if isinstance(error, MemoryError) else None


def show_error(app_context: AppContext, error: BaseException) -> None:
    """Show `error` in a message box, with a traceback if it is unexpected.

    At most one box for unexpected errors is open at a time. KeyboardInterrupt closes the window.
    """
    if isinstance(error, KeyboardInterrupt):
        app_context.window.close()
        return
    if message := format_expected_error(app_context.localizer, error):
        show_message(app_context, message)
        return
    error_boxes = app_context.window.findChildren(QMessageBox, "unexpected")
    if any(box.isVisible() for box in error_boxes):
        return
    details = f"evalgui {__version__}, Python {platform.python_version()}, {platform.platform()}\n"
    details += "".join(traceback.format_exception(error))
    box = _create_message_box(
        app_context, app_context.localizer.translate("window.unexpected"), QMessageBox.Icon.Critical
    )
    box.setObjectName("unexpected")
    box.setDetailedText(details)
    copy_button = box.addButton(
        app_context.localizer.translate("window.copy_details"), QMessageBox.ButtonRole.ActionRole
    )
    copy_button.clicked.connect(lambda: QGuiApplication.clipboard().setText(details))
    box.addButton(QMessageBox.StandardButton.Close)
    box.open()


def _create_message_box(app_context: AppContext, text: str, icon: QMessageBox.Icon) -> QMessageBox:
    theme = app_context.store.theme
    box = QMessageBox(icon, "evalgui", "", parent=app_context.window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText("\n".join(add_direction_mark(theme, line) for line in text.split("\n")))
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box
