"""The page that is shown while no file is open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QScrollArea, QVBoxLayout, QWidget

from evalgui.charts.painting import (
    add_direction_mark,
    elide_text,
    format_tooltip_html,
    get_leading_alignment,
)
from evalgui.charts.theme import Theme
from evalgui.data.samples import list_samples
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.core.icons import create_icon, render_pixmap
from evalgui.gui.importing import FileOpener
from evalgui.gui.widgets.controls import PushButton
from evalgui.gui.widgets.inputs import create_plain_label, escape_mnemonics

_ALIGN_CENTER = Qt.AlignmentFlag.AlignCenter


class StartPage(QScrollArea):
    def __init__(self, app_context: AppContext, opener: FileOpener) -> None:
        super().__init__()
        self._app_context, self._opener = app_context, opener
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        app_context.store.subscribe(
            Theme.from_state, lambda _: self._rebuild_content() if self.isVisible() else None
        )

    def showEvent(self, event: QShowEvent) -> None:
        self._rebuild_content()

    def _rebuild_content(self) -> None:
        content = QWidget()
        content.setMaximumWidth(74 * self._app_context.store.theme.font_size)
        cards_layout = QHBoxLayout()
        cards_layout.setSpacing(14)
        cards_layout.addWidget(self._create_samples_card(), 3)
        side_layout = QVBoxLayout()
        side_layout.addWidget(self._create_recent_files_card(), 1)
        side_layout.addWidget(self._create_learning_card())
        cards_layout.addLayout(side_layout, 2)
        layout = QVBoxLayout(content)
        layout.setSpacing(14)
        layout.addStretch(2)
        layout.addWidget(self._create_drop_target())
        layout.addLayout(cards_layout)
        layout.addStretch(3)
        page = QWidget()
        QHBoxLayout(page).addWidget(content)
        if old_page := self.takeWidget():
            old_page.deleteLater()
        self.setWidget(page)
        page.setAutoFillBackground(True)

    def _create_label(self, text_key: str, kind: str, *, centered: bool = False) -> QLabel:
        theme = self._app_context.store.theme
        label = create_plain_label(
            add_direction_mark(theme, theme.localizer.translate(text_key)), kind
        )
        label.setWordWrap(True)
        label.setAlignment(_ALIGN_CENTER if centered else get_leading_alignment(theme))
        return label

    def _create_button(
        self, text: str, callback: Callable[[], object], style_property: str = ""
    ) -> PushButton:
        button = PushButton(escape_mnemonics(text))
        if style_property:
            button.setProperty(style_property, True)
        button.setCursor(Qt.CursorShape.PointingHandCursor)
        button.clicked.connect(lambda: callback())
        return button

    def _create_drop_target(self) -> QFrame:
        theme, frame = self._app_context.store.theme, QFrame()
        frame.setObjectName("dropTarget")
        icon_label = QLabel(alignment=_ALIGN_CENTER)
        icon_label.setPixmap(render_pixmap("drop", theme.get_color("accent"), 44))
        button_layout = QHBoxLayout()
        button_layout.addStretch()
        actions: list[QAction] = self._opener.start_page_actions
        for action in actions:
            button_layout.addWidget(
                self._create_button(
                    action.text(), action.trigger, "primary" if action is actions[0] else ""
                )
            )
        button_layout.addStretch()
        layout = QVBoxLayout(frame)
        layout.setContentsMargins(20, 20, 20, 22)
        layout.addWidget(icon_label)
        layout.addWidget(self._create_label("window.drop", "title", centered=True))
        layout.addWidget(self._create_label("window.drop_formats", "muted", centered=True))
        layout.addSpacing(8)
        layout.addLayout(button_layout)
        return frame

    def _create_card(self, title_key: str) -> tuple[QFrame, QVBoxLayout]:
        card = QFrame()
        card.setObjectName("card")
        layout = QVBoxLayout(card)
        layout.setContentsMargins(14, 10, 14, 12)
        layout.setSpacing(1)
        layout.addWidget(self._create_label(title_key, "heading"))
        return card, layout

    def _add_link(
        self, layout: QVBoxLayout, text: str, icon_name: str, callback: Callable[[], object]
    ) -> PushButton:
        theme = self._app_context.store.theme
        link = self._create_button(add_direction_mark(theme, text), callback, "link")
        link.setIcon(create_icon(icon_name, theme, "accent", 16))
        layout.addSpacing(3)
        layout.addWidget(link, alignment=Qt.AlignmentFlag.AlignLeading)
        return link

    def _create_samples_card(self) -> QFrame:
        card, layout = self._create_card("window.samples")
        for sample in list_samples():
            title = self._app_context.localizer.translate(sample.title_key)
            self._add_link(
                layout, title, "sample", partial(self._opener.open_sources, [sample.path])
            )
            description = self._create_label(sample.description_key, "muted")
            description.setIndent(25)
            layout.addWidget(description)
        return card

    def _create_recent_files_card(self) -> QFrame:
        theme = self._app_context.store.theme
        card, layout = self._create_card("window.recent")
        paths: list[Path] = self._opener.list_recent_files()[:7]
        for path in paths:
            name = elide_text(
                card.font(), theme.localizer.format_label(path.name), 20 * theme.font_size
            )
            link = self._add_link(layout, name, "table", partial(self._opener.open_sources, [path]))
            link.setToolTip(format_tooltip_html(Theme(), str(path)))
        if not paths:
            layout.addWidget(self._create_label("window.no_recent", "muted"))
        layout.addStretch()
        return card

    def _create_learning_card(self) -> QFrame:
        localizer, store = self._app_context.localizer, self._app_context.store
        card, layout = self._create_card("window.new_to_this")
        self._add_link(
            layout,
            localizer.translate("window.take_lesson"),
            "learn",
            lambda: store.update_state(workspace_id="learn"),
        )
        self._add_link(
            layout,
            localizer.translate("window.choose_metric"),
            "decide",
            lambda: store.update_state(workspace_id="decide"),
        )
        return card
