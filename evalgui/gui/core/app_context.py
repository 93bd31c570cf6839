"""The services that every part of the window receives."""

from dataclasses import dataclass

from PySide6.QtWidgets import QMainWindow

from evalgui.gui.core.job_scheduler import JobScheduler
from evalgui.gui.core.preferences import Preferences
from evalgui.gui.core.store import Store
from evalgui.text.localizer import Localizer


@dataclass(frozen=True)
class AppContext:
    window: QMainWindow
    """The parent for dialogs."""
    store: Store
    scheduler: JobScheduler
    preferences: Preferences

    @property
    def localizer(self) -> Localizer:
        return self.store.state.localizer
