"""Widget factories and the style sheet that the Learn tabs share."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QLabel, QSizePolicy, QVBoxLayout, QWidget

from evalgui.charts.painting import add_direction_mark
from evalgui.charts.theme import Theme
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.panels.view_panel import ViewPanel
from evalgui.gui.widgets.block_panel import BlockPanel
from evalgui.gui.widgets.controls import PushButton
from evalgui.gui.widgets.inputs import create_plain_label
from evalgui.views.core.blocks import Block
from evalgui.views.core.state import Action, State
from evalgui.views.core.view import View

_BODY_FONT_INCREASE_PX = 3
"""Added to the theme's font size for body text."""


def build_learn_style_sheet(theme: Theme) -> str:
    font_size = theme.font_size + _BODY_FONT_INCREASE_PX - theme.is_projector
    color = theme.get_color
    return f"""
        QLabel[kind="plain"] {{ font-size: {font_size}px; }}
        QLabel[kind="task"] {{ font-size: {font_size - 1}px; }}
        QLabel[kind="task"] {{ background: {color("selection")}; border-radius: 6px;
            padding: 4px 10px; margin: 4px 6px 0; }}
        QLabel[kind="step"] {{ font-size: {font_size + 4}px; font-weight: 600; padding: 4px 6px 0;
            color: {color("accent")}; }}
        QScrollArea#reading {{ border: 1px solid transparent; }}
        QScrollArea#reading:focus {{ border-color: {color("accent")}; }}
        QRadioButton {{ border: 2px solid transparent; border-radius: 5px; padding: 0 2px; }}
        QRadioButton:focus {{ border-color: {color("accent")}; }}
        LessonPage QSlider {{ min-width: 190px; }}
        QProgressBar {{ background: {color("surface")}; border: 1px solid {color("border")};
            max-height: 8px; }}
        QListWidget {{ border: none; font-size: {theme.font_size}px; }}
        QListWidget::item {{ padding: 2px 4px; border-radius: 5px; }}
        QListWidget::item:selected {{ background: {color("selection")}; color: {color("text")}; }}
        QListWidget::item:focus {{ border: 1px solid {color("accent")}; }}
    """


def create_card(*widgets: QWidget) -> QFrame:
    frame = QFrame()
    frame.setObjectName("card")
    # Only the page's stretch factors set the width, so it is constant across steps.
    frame.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
    layout = QVBoxLayout(frame)
    layout.setContentsMargins(4, 4, 4, 4)
    layout.setSpacing(2)
    for widget in widgets:
        layout.addWidget(widget)
    return frame


def create_focusable_panel(app_context: AppContext, view: View) -> ViewPanel:
    """Return a panel for `view` that accepts the focus, so that the arrow keys can scroll it."""
    panel = ViewPanel(app_context, view)
    panel.setObjectName("reading")
    panel.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    app_context.store.bind_text(panel.setAccessibleName, view.title_key)
    return panel


def create_push_button(
    app_context: AppContext, text_key: str, on_click: Callable[[], object], *, primary: bool = False
) -> PushButton:
    button = PushButton()
    button.setObjectName(text_key)
    button.setProperty("primary", primary)
    button.clicked.connect(lambda: on_click())
    app_context.store.bind_text(button.setText, text_key)
    return button


def create_state_label(
    app_context: AppContext,
    format_text: Callable[[State], str],
    kind: str = "",
    *,
    wrap: bool = False,
) -> QLabel:
    """Return a label whose text is `format_text(state)`, updated on each state change."""
    label = create_plain_label(kind=kind)
    label.setWordWrap(wrap)
    app_context.store.subscribe(
        lambda state: add_direction_mark(Theme.from_state(state), format_text(state)), label.setText
    )
    return label


def add_paging_shortcuts(
    app_context: AppContext, page: QWidget, previous_action: Action, next_action: Action
) -> None:
    """Bind Page Up and Page Down, which are also the keys that a presentation remote sends."""
    for key, action in ((Qt.Key.Key_PageUp, previous_action), (Qt.Key.Key_PageDown, next_action)):
        shortcut = QShortcut(QKeySequence(key), page)
        shortcut.activated.connect(lambda action=action: app_context.store.dispatch(action))


class AutoHeightPanel(BlockPanel):
    """A panel that is as tall as its blocks, for use inside another scroll area."""

    def __init__(self) -> None:
        super().__init__()
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def show_blocks(self, blocks: Sequence[Block], theme: Theme, *, stale: bool = False) -> None:
        super().show_blocks(blocks, theme, stale=stale)
        self.updateGeometry()

    def heightForWidth(self, width: int) -> int:
        content_widget = self.widget()
        assert content_widget is not None
        return max(content_widget.heightForWidth(width), content_widget.minimumSizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)
