"""The offline help dialog, which displays the README and the pages in docs/."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QUrl
from PySide6.QtGui import QAction, QImage, QKeySequence, QShortcut, QTextCursor, QTextDocument
from PySide6.QtWidgets import (
    QDialog,
    QGridLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QTextBrowser,
)

from evalgui.charts.theme import Theme
from evalgui.gui.core.app_context import AppContext
from evalgui.text.manual import MANUAL_DIRECTORY, get_readme_path, read_page, read_page_titles

_URL_ROLE = Qt.ItemDataRole.UserRole
_IMAGE_WIDTH_PX = 680
_STYLE_SHEET_TEMPLATE = """
a {{ color: {accent}; }}
h1, h2, h3, b, strong, th {{ font-weight: 600; }}
h2, h3 {{ margin-top: 20px; }}
table {{ margin: 6px 0; border-collapse: collapse; }}
.grid td, .grid th {{ border-bottom: 1px solid {border}; padding: 4px 8px; text-align: left; }}
th, td.code {{ background-color: {hover}; }}
td.code {{ padding: 8px; }}
pre {{ margin: 0; white-space: pre-wrap; }}
"""


def _find_bundled_file(url: QUrl) -> Path | None:
    """Return the path of `url` if it is a file in the manual's root directory, else None."""
    path = Path(url.toLocalFile())
    return (
        path
        if url.isLocalFile() and path.is_relative_to(MANUAL_DIRECTORY) and path.is_file()
        else None
    )


class _ManualBrowser(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self._page_url = QUrl()
        """Unlike `source()`, this is already the new page while its images load."""
        self.setOpenLinks(False)
        self.anchorClicked.connect(self._on_link_clicked)
        self.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
        self.setFrameShape(QTextBrowser.Shape.NoFrame)
        self.document().setDocumentMargin(18)

    def apply_theme(self, theme: Theme) -> None:
        colors = {tone: theme.get_color(tone) for tone in ("accent", "border", "hover")}
        self.document().setDefaultStyleSheet(_STYLE_SHEET_TEMPLATE.format(**colors))
        self.setStyleSheet(f"QTextBrowser {{ font-size: {theme.font_size + 1}px; }}")
        if self.source().isValid():
            self.reload()

    def open_page(self, url: QUrl) -> None:
        self.setSource(url, QTextDocument.ResourceType.HtmlResource)

    def find_next(self, text: str) -> None:
        if not self.find(text):
            self.moveCursor(QTextCursor.MoveOperation.Start)
            self.find(text)

    def loadResource(self, resource_type: int, url: QUrl | str) -> object:
        path = _find_bundled_file(self._page_url.resolved(QUrl(url)))
        if path is None:
            return ""
        if path.suffix == ".md":
            self._page_url = QUrl.fromLocalFile(path)
            return read_page(path).html
        # Scale here, because QTextDocument scales images without smoothing.
        pixel_ratio = self.devicePixelRatioF()
        smooth_mode = Qt.TransformationMode.SmoothTransformation
        image = QImage(str(path)).scaledToWidth(round(_IMAGE_WIDTH_PX * pixel_ratio), smooth_mode)
        image.setDevicePixelRatio(pixel_ratio)
        return image

    def _on_link_clicked(self, link: QUrl) -> None:
        url = self.source().resolved(link)
        if (path := _find_bundled_file(url)) and path.suffix == ".md":
            self.open_page(url)


class ManualDialog(QDialog):
    def __init__(self, app_context: AppContext) -> None:
        super().__init__(app_context.window)
        self.page_list = QListWidget()
        self.browser = _ManualBrowser()
        self.search_field = QLineEdit()
        self.back_button = QPushButton()
        self._create_layout()
        self._connect_signals()
        store = app_context.store
        store.bind_text(self.setWindowTitle, "manual.title")
        store.bind_text(self.browser.setAccessibleName, "manual.title")
        store.bind_text(self.page_list.setAccessibleName, "manual.pages")
        store.bind_text(self.search_field.setAccessibleName, "manual.find")
        store.bind_text(self.search_field.setPlaceholderText, "manual.find")
        store.bind_text(self.back_button.setText, "manual.back")
        store.subscribe(
            lambda state: (state.is_dark, state.is_projector),
            lambda _: self.browser.apply_theme(store.theme),
        )
        store.subscribe(lambda state: state.localizer.language, self._populate_page_list)
        for action_name in "window.other_language", "window.dark", "window.projector":
            self.addActions(app_context.window.findChildren(QAction, action_name))
        self.resize(QSize(1000, 720).boundedTo(app_context.window.size()))
        self.browser.setFocus()

    def _create_layout(self) -> None:
        self.page_list.setFixedWidth(220)
        self.page_list.setWordWrap(True)
        self.page_list.setSpacing(2)
        self.page_list.setFrameShape(QListWidget.Shape.NoFrame)
        self.page_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.back_button.setAutoDefault(False)
        grid = QGridLayout(self)
        grid.addWidget(self.page_list, 0, 0, 2, 1)
        grid.addWidget(self.back_button, 0, 1)
        grid.addWidget(self.search_field, 0, 2)
        grid.addWidget(self.browser, 1, 1, 1, 2)

    def _connect_signals(self) -> None:
        self.page_list.currentItemChanged.connect(self._on_page_selected)
        self.browser.sourceChanged.connect(self._select_page_item)
        self.browser.backwardAvailable.connect(self.back_button.setEnabled)
        self.back_button.clicked.connect(self.browser.backward)
        self.search_field.returnPressed.connect(
            lambda: self.browser.find_next(self.search_field.text())
        )
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.search_field.setFocus)
        QShortcut(QKeySequence.StandardKey.Back, self).activated.connect(self.browser.backward)

    def _populate_page_list(self, language: str) -> None:
        self.page_list.clear()
        for path, title in read_page_titles(language).items():
            item = QListWidgetItem(title, self.page_list)
            item.setData(_URL_ROLE, QUrl.fromLocalFile(path))
        self.browser.open_page(QUrl.fromLocalFile(get_readme_path(language)))
        self.browser.clearHistory()

    def _on_page_selected(self, item: QListWidgetItem | None) -> None:
        if item:
            self.browser.open_page(item.data(_URL_ROLE))

    def _select_page_item(self, url: QUrl) -> None:
        paths = [
            self.page_list.item(row).data(_URL_ROLE).path() for row in range(self.page_list.count())
        ]
        with QSignalBlocker(self.page_list):
            self.page_list.setCurrentRow(paths.index(url.path()) if url.path() in paths else -1)


def show_manual(app_context: AppContext) -> None:
    dialog = app_context.window.findChild(ManualDialog) or ManualDialog(app_context)
    dialog.show()
    dialog.raise_()
    dialog.activateWindow()
