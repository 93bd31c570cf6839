"""The widgets for `Note` and `Formula` blocks."""

from html import escape

from PySide6.QtCore import QByteArray, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from evalgui.charts.formula import render_formula_svg
from evalgui.charts.key_bindings import ACTIVATION_KEYS
from evalgui.charts.theme import Theme
from evalgui.views.core.blocks import Formula, Note

_Interaction = Qt.TextInteractionFlag


class NoteWidget(QLabel):
    action_requested = Signal(object)

    def __init__(self, kind: str = "plain") -> None:
        super().__init__()
        self.block = Note("")
        self.setProperty("kind", kind)
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setWordWrap(True)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setMinimumWidth(40)
        self.linkActivated.connect(self._on_link_activated)

    def show_block(self, note: Note, theme: Theme) -> None:
        self.block = note
        is_code = note.kind == "code"
        is_right_to_left = (note.language or theme.localizer.language) == "ar" and not is_code
        body = escape(note.text).replace("\n", "<br>")
        if note.link_text:
            style = f"color: {theme.get_color('accent')}; text-decoration: none"
            body += f'{" " if body else ""}<a href="#" style="{style}">{escape(note.link_text)}</a>'
        style = "white-space: pre-wrap; font-family: monospace" if is_code else ""
        self.setLayoutDirection(
            Qt.LayoutDirection.RightToLeft if is_right_to_left else Qt.LayoutDirection.LeftToRight
        )
        self.setText(
            f'<div dir="{"rtl" if is_right_to_left else "ltr"}" style="{style}">{body}</div>'
        )
        self.setTextInteractionFlags(
            _Interaction.LinksAccessibleByMouse
            if note.link_text
            else _Interaction.TextSelectableByMouse
        )
        # With Qt's keyboard access to links, Enter would work only after a second Tab.
        if note.link_text:
            self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(f"{note.text} {note.link_text}".strip())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.block.link_text and event.key() in ACTIVATION_KEYS:
            self._on_link_activated()
        else:
            super().keyPressEvent(event)

    def _on_link_activated(self) -> None:
        if self.block.on_click:
            self.action_requested.emit(self.block.on_click)


class FormulaWidget(QWidget):
    """Displays a formula centered, and scales it down if it is wider than the widget."""

    action_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.block = Formula("")
        self._svg = b""
        self._renderer = QSvgRenderer(self)
        self._formula_size = QSize()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def show_block(self, formula: Formula, theme: Theme) -> None:
        self.block = formula
        svg = render_formula_svg(formula.latex, theme.get_color("text"))
        if svg != self._svg:
            self._svg = svg
            self._renderer.load(QByteArray(svg))
            self.setAccessibleName(formula.latex)
            self.update()
        self._formula_size = self._renderer.defaultSize() * (theme.font_size / 13)
        self.setFixedHeight(self._formula_size.height() + 6)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.block.on_click:
            self.action_requested.emit(self.block.on_click)

    def paintEvent(self, event: QPaintEvent) -> None:
        scale = min(1, self.width() / max(self._formula_size.width(), 1))
        rect = QRectF(0, 0, self._formula_size.width() * scale, self._formula_size.height() * scale)
        rect.moveCenter(QRectF(self.rect()).center())
        with QPainter(self) as painter:
            self._renderer.render(painter, rect)
