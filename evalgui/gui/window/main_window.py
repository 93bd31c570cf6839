"""The main window, which assembles the widgets and persists the user's preferences."""

from functools import partial

from PySide6.QtCore import QChildEvent, QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QPaintEvent
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QMessageBox, QVBoxLayout, QWidget

from evalgui.charts.theme import Theme
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.core.icons import render_pixmap
from evalgui.gui.core.job_scheduler import JobScheduler
from evalgui.gui.core.message_boxes import show_error
from evalgui.gui.core.preferences import Preferences
from evalgui.gui.core.runtime import import_plot_module
from evalgui.gui.core.store import Store
from evalgui.gui.core.styling import (
    apply_dialog_style,
    apply_language,
    apply_style_sheet,
    apply_theme,
)
from evalgui.gui.export.actions import ExportActions
from evalgui.gui.export.output_files import WRITE_JOB_LABEL_KEY
from evalgui.gui.importing import FileOpener
from evalgui.gui.window.file_bar import FileBar
from evalgui.gui.window.menus import Menus
from evalgui.gui.window.pages import LEARN_PAGE_ID, PageStack
from evalgui.gui.window.start_page import StartPage
from evalgui.gui.window.top_bar import TopBar
from evalgui.options.language import detect_system_language
from evalgui.text.catalog import LANGUAGES
from evalgui.text.localizer import Localizer
from evalgui.views.core.state import State

_DEFAULT_SIZE = QSize(1440, 860)


def _load_initial_state(preferences: Preferences, language: str | None) -> State:
    language = language or preferences.get("language", "")
    localizer = Localizer(
        language if language in LANGUAGES else detect_system_language(),
        preferences.get("arabic_digits", False),
        min(max(preferences.get("decimals", 3), 1), 6),
    )
    is_system_dark = QApplication.styleHints().colorScheme().name == "Dark"
    return State(localizer=localizer, is_dark=preferences.get("dark", is_system_dark))


def _get_theme_flags(state: State) -> tuple[bool, bool]:
    return state.is_dark, state.is_projector


def _get_preference_values(state: State) -> dict[str, object]:
    """Return the parts of `state` that persist between runs, by preference key."""
    localizer = state.localizer
    return {
        "language": localizer.language,
        "arabic_digits": localizer.arabic_digits,
        "decimals": localizer.decimals,
        "dark": state.is_dark,
    }


class MainWindow(QMainWindow):
    def __init__(self, language: str | None = None) -> None:
        preferences = Preferences()
        state = _load_initial_state(preferences, language)
        # A window that is created before the application font is set keeps the system font.
        apply_theme(Theme.from_state(state))
        super().__init__()
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        self.has_painted = False
        self._close_timer = QTimer(self, singleShot=True, interval=100)
        self._close_timer.timeout.connect(self._retry_close)
        self.store, self.scheduler = Store(state, self), JobScheduler(self)
        self.app_context = app_context = AppContext(self, self.store, self.scheduler, preferences)
        self.scheduler.failed.connect(partial(show_error, app_context))
        self.store.subscribe(_get_theme_flags, lambda _: apply_theme(self.store.theme))
        self.store.subscribe(
            lambda state: state.localizer.language,
            lambda _: apply_language(application, self.store.theme),
        )
        self.export_actions = ExportActions(app_context)
        self.opener = FileOpener(app_context, self.export_actions.save_controller)
        self.pages = PageStack(app_context, lambda: StartPage(app_context, self.opener))
        self.menus = Menus(app_context, self.opener, self.export_actions, self.pages)
        self.file_bar = FileBar(app_context, self.opener.columns_action)
        central_widget = QWidget()
        layout = QVBoxLayout(central_widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        self.top_bar = TopBar(app_context, self.opener, self.export_actions, self.menus)
        layout.addWidget(self.top_bar)
        layout.addWidget(self.file_bar)
        layout.addWidget(self.pages, 1)
        self.setCentralWidget(central_widget)
        self.store.subscribe(
            lambda state: state.dataset is not None and state.workspace_id != LEARN_PAGE_ID,
            self.file_bar.setVisible,
        )
        self.store.subscribe(lambda state: state.dataset, lambda _: self._update_title())
        self.store.subscribe(_get_theme_flags, lambda _: self._apply_style_sheets())
        self.store.changed.connect(self._store_changed_preferences)
        self.setWindowIcon(QIcon(render_pixmap("app", "", 64)))
        self.setAcceptDrops(True)
        central_widget.setFocus()
        self.setMinimumSize(640, 360)
        if not self.restoreGeometry(preferences.get_bytes("geometry")):
            size = (self.screen().availableSize() * 0.9).boundedTo(_DEFAULT_SIZE)
            self.resize(size)
            if size != _DEFAULT_SIZE:
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def set_size(self, width: int, height: int) -> None:
        self.setWindowState(Qt.WindowState.WindowNoState)
        self.resize(width, height)

    @property
    def is_idle(self) -> bool:
        """No job is pending or running, so the displayed results are final."""
        return not self.scheduler.jobs

    def dispose(self) -> None:
        """Stop all jobs, then hide and delete the window.

        Docks would call deleted objects if the window were destroyed while visible or at
        interpreter exit.
        """
        self.scheduler.shut_down()
        self.hide()
        self.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def _apply_style_sheets(self) -> None:
        dialogs = self.findChildren(QDialog, options=Qt.FindChildOption.FindDirectChildrenOnly)
        page = self.pages.currentWidget()
        assert page is not None
        for widget in (self.menuBar(), self.top_bar, self.file_bar, page, *dialogs):
            apply_style_sheet(widget, self.store.theme)

    def childEvent(self, event: QChildEvent) -> None:
        if event.polished() and isinstance(child := event.child(), QDialog):
            apply_dialog_style(child, self.store.theme)

    def _preload_evaluate_page(self) -> None:
        import_plot_module()
        QTimer.singleShot(0, self, lambda: self.pages.get_or_create_page("evaluate"))

    def _update_title(self) -> None:
        dataset = self.store.state.dataset
        file_names = (
            [source.name.replace("[*]", "[*][*]") for source in dataset.sources] if dataset else []
        )
        self.setWindowTitle(f"{', '.join(file_names)}[*] – evalgui" if file_names else "evalgui[*]")

    def _store_changed_preferences(self, old: State, new: State) -> None:
        """Store only the changed preferences, so that the others keep the system defaults."""
        if Theme.from_state(old) == Theme.from_state(new):
            return
        old_values = _get_preference_values(old)
        for key, value in _get_preference_values(new).items():
            if value != old_values[key]:
                self.app_context.preferences.set(key, value)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.has_painted:
            self.has_painted = True
            # Preload after the first paint, so that the window appears sooner, but before any
            # input.
            QTimer.singleShot(0, self, self._preload_evaluate_page)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(self.opener.can_open_mime_data(event.mimeData()))

    def dropEvent(self, event: QDropEvent) -> None:
        # Any other drop action would let the file manager move or delete the file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.opener.open_mime_data(event.mimeData())

    def _retry_close(self) -> None:
        """Close unless a message box is open, so that the user can read a write error."""
        if not any(box.isVisible() for box in self.findChildren(QMessageBox)):
            self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if any(job.label_key == WRITE_JOB_LABEL_KEY for job in self.scheduler.jobs.values()):
            # Wait for the write. The user can press Cancel on the progress indicator to close now.
            event.ignore()
            self._close_timer.start()
            return
        if self.export_actions.save_controller.has_unsaved_changes:
            event.ignore()
            self.export_actions.save_controller.confirm_discard(self.close)
            return
        self.pages.save_layouts()
        self.app_context.preferences.set_bytes("geometry", self.saveGeometry())
        self.app_context.preferences.save()
        self.hide()
        self.scheduler.shut_down()
