"""Configures garbage collection and thread switching for a GUI with worker threads."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

_TICKS_BETWEEN_FULL_COLLECTIONS = 20


class _GarbageCollectionTimer(QTimer):
    """Collects in the GUI thread. Destroying Qt objects in a worker thread would crash."""

    def __init__(self) -> None:
        super().__init__()
        self._tick_count = 0
        self.timeout.connect(self._collect_garbage)
        self.start(500)

    def _collect_garbage(self) -> None:
        self._tick_count += 1
        is_full_collection = (
            self._tick_count > _TICKS_BETWEEN_FULL_COLLECTIONS and not QApplication.mouseButtons()
        )
        self._tick_count = 0 if is_full_collection else self._tick_count
        gc.collect(2 if is_full_collection else 1)


def import_plot_module() -> None:
    """Import pyqtgraph. GUI thread only: PySide creates its types lazily and without a lock."""
    if "evalgui.charts.plot" not in sys.modules:
        import_module("evalgui.charts.plot")
        # The objects that exist by now are long-lived, so exclude them from collections.
        gc.freeze()


@contextmanager
def configure_runtime(application: QApplication) -> Iterator[None]:
    """Set the style, and the switch interval and garbage collection until the context exits."""
    previous_interval, was_gc_enabled = sys.getswitchinterval(), gc.isenabled()
    application.setStyle("Fusion")
    # One repaint acquires the GIL hundreds of times, so workers must release it quickly.
    sys.setswitchinterval(0.0002)
    gc.disable()
    gc_timer = _GarbageCollectionTimer()
    try:
        yield
    finally:
        gc_timer.stop()
        sys.setswitchinterval(previous_interval)
        gc.unfreeze()
        if was_gc_enabled:
            gc.collect()
            gc.enable()
