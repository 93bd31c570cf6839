"""A dock widget with a compact title bar, which is hidden while the dock is tabbed."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QDockWidget, QFrame, QHBoxLayout, QToolButton, QVBoxLayout, QWidget

from evalgui.charts.painting import add_direction_mark, get_leading_alignment
from evalgui.charts.theme import Theme
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.core.icons import create_icon
from evalgui.gui.widgets.inputs import create_plain_label
from evalgui.views.core.view import View


class Dock(QDockWidget):
    """Creates its content when first shown, and hides it behind other tabs to pause its updates."""

    def __init__(
        self, app_context: AppContext, view: View, create_content: Callable[[], QWidget]
    ) -> None:
        super().__init__()
        self.view, self._create_content = view, create_content
        self.content: QWidget | None = None
        self.setObjectName(view.id)
        self._frame = QFrame()
        self._frame.setObjectName("panel")
        self._frame.setMinimumSize(170, 60)
        self._frame_layout = QVBoxLayout(self._frame)
        self._frame_layout.setContentsMargins(0, 0, 0, 0)
        self.setWidget(self._frame)
        self._title_label = create_plain_label(kind="strong")
        self._title_label.setMinimumWidth(20)
        self._buttons = {"float": QToolButton(), "close": QToolButton()}
        self._buttons["float"].clicked.connect(self.toggle_floating)
        self._buttons["close"].clicked.connect(self.close)
        self._full_title_bar, self._empty_title_bar = self._create_title_bar(), QWidget(self)
        QHBoxLayout(self._empty_title_bar).setContentsMargins(0, 0, 0, 0)
        self.setTitleBarWidget(self._full_title_bar)
        self.visibilityChanged.connect(self._on_visibility_changed)
        self.topLevelChanged.connect(self._on_floating_changed)
        app_context.store.subscribe(Theme.from_state, self._apply_theme)

    def _create_title_bar(self) -> QWidget:
        title_bar = QFrame(self)
        title_bar.setObjectName("dockTitle")
        layout = QHBoxLayout(title_bar)
        layout.setContentsMargins(10, 3, 4, 2)
        layout.setSpacing(0)
        layout.addWidget(self._title_label, 1)
        for button in self._buttons.values():
            button.setIconSize(QSize(13, 13))
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            layout.addWidget(button)
        return title_bar

    def _apply_theme(self, theme: Theme) -> None:
        title = theme.localizer.translate(self.view.title_key)
        self.setWindowTitle(title)
        self._title_label.setText(add_direction_mark(theme, title))
        self._title_label.setAlignment(get_leading_alignment(theme))
        for name, button in self._buttons.items():
            button.setIcon(create_icon(name, theme, "muted", 13))
            button.setToolTip(theme.localizer.translate(f"window.{name}_dock"))
            button.setAccessibleName(button.toolTip())

    def set_tabbed(self, is_tabbed: bool) -> None:
        title_bar = self._empty_title_bar if is_tabbed else self._full_title_bar
        if self.titleBarWidget() is not title_bar:
            self.setTitleBarWidget(title_bar)

    def toggle_floating(self) -> None:
        self.setFloating(not self.isFloating())
        if self.isFloating():
            # Offset the dock, or the change would not be visible.
            self.move(self.pos() + QPoint(40, 40))

    def _on_floating_changed(self, is_floating: bool) -> None:
        self.setContentsMargins(*[2 * is_floating] * 4)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.isFloating():
            with QPainter(self) as painter:
                painter.fillRect(self.rect(), self.palette().accent())

    def _on_visibility_changed(self, is_visible: bool) -> None:
        if is_visible and self.content is None:
            self.content = self._create_content()
            self._frame_layout.addWidget(self.content)
        if self.content is not None:
            self.content.setVisible(is_visible)
