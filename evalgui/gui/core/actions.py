"""Menu and toolbar actions that stay in sync with the state and the language."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QToolButton

from evalgui.gui.core.app_context import AppContext
from evalgui.gui.core.icons import create_icon
from evalgui.views.core.state import State

Shortcut = QKeySequence.StandardKey | str | None


def has_dataset(state: State) -> bool:
    return state.dataset is not None


def create_action(
    app_context: AppContext,
    text_key: str,
    callback: Callable[[], object],
    shortcut: Shortcut = None,
    *,
    icon_name: str = "",
    is_enabled: Callable[[State], bool] | None = None,
    is_checked: Callable[[State], bool] | None = None,
) -> QAction:
    """Create a QAction and add it to the window.

    `text_key` is both the catalog key of its text and its object name.
    """
    store, action = app_context.store, QAction(app_context.window)
    action.setObjectName(text_key)
    action.triggered.connect(lambda: callback())
    store.bind_text(action.setText, text_key)
    if shortcut is not None:
        action.setShortcut(QKeySequence(shortcut))
    app_context.window.addAction(action)
    if icon_name:
        store.subscribe(
            lambda state: state.is_dark,
            lambda _: action.setIcon(create_icon(icon_name, store.theme)),
        )
    if is_enabled:
        store.subscribe(is_enabled, action.setEnabled)
    if is_checked:
        action.setCheckable(True)
        store.subscribe(is_checked, action.setChecked)
        action.triggered.connect(lambda: action.setChecked(is_checked(store.state)))
    return action


def create_tool_button(action: QAction, *, show_text: bool = True) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(action)
    style = Qt.ToolButtonStyle
    button.setToolButtonStyle(
        style.ToolButtonTextBesideIcon if show_text else style.ToolButtonIconOnly
    )
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return button
