"""Runs the real command, drives its window, and prints each action's timing as a JSON line.

"seconds" is the duration of the action, and "stall" the longest block of the event loop.
"""

import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QTabBar

from evalgui.cli import main
from evalgui.gui import app
from evalgui.gui.core.job_scheduler import WorkerPool
from evalgui.gui.importing import FileOpener
from evalgui.gui.window.main_window import MainWindow
from evalgui.views.core.state import State


class WindowProbe:
    def __init__(self, window: MainWindow) -> None:
        self.window, self.store = window, window.store
        self._last_tick_time = self._max_stall_seconds = 0.0
        self._timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._record_tick)
        self._timer.start()

    def _record_tick(self) -> None:
        now = time.perf_counter()
        self._max_stall_seconds = max(self._max_stall_seconds, now - self._last_tick_time)
        self._last_tick_time = now

    def wait_until_idle(self) -> None:
        app.wait_until_idle(self.window)

    def measure_action(self, name: str, action: Callable[[], float | object]) -> None:
        """Run `action` and print its timing. If it returns a float, that is its duration."""
        self.wait_until_idle()
        start_time = self._last_tick_time = time.perf_counter()
        self._max_stall_seconds = 0.0
        result = action()
        self.wait_until_idle()
        self._record_tick()
        seconds = result if isinstance(result, float) else time.perf_counter() - start_time
        if self.window.findChild(QDialog, "unexpected"):
            raise RuntimeError(f"action {name!r} opened the unexpected-error dialog")
        print(
            json.dumps({"name": name, "seconds": seconds, "stall": self._max_stall_seconds}),
            flush=True,
        )

    def get_trigger(self, action_name: str) -> Callable[[], None]:
        action = self.window.findChild(QAction, action_name)
        assert action is not None
        return action.trigger

    def measure_threshold_drag(self) -> float:
        """Return the median seconds from a slider move until all views are repainted."""
        frame_seconds = []
        for position in range(200, 800, 7):
            start_time = time.perf_counter()
            self.window.file_bar.threshold_slider.setValue(position)
            while any(job.pool is WorkerPool.VIEWS for job in self.window.scheduler.jobs.values()):
                QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            QApplication.processEvents()
            frame_seconds.append(time.perf_counter() - start_time)
        return statistics.median(frame_seconds)

    def visit_all_tabs(self) -> None:
        for tab_bar in self.window.findChildren(QTabBar):
            for index in (
                [*range(1, tab_bar.count()), 0] if not tab_bar.visibleRegion().isEmpty() else ()
            ):
                tab_bar.setCurrentIndex(index)
                self.wait_until_idle()

    def export_file(self, extension: str) -> None:
        self.get_trigger("sharing.report" if extension == "pdf" else "sharing.save_evaluation")()
        with tempfile.TemporaryDirectory() as directory:
            for _ in range(2):
                self.wait_until_idle()
                dialog = next(
                    candidate
                    for candidate in self.window.findChildren(QDialog)
                    if candidate.isVisible()
                )
                if hasattr(dialog, "selectFile"):
                    dialog.findChild(QLineEdit, "fileNameEdit").setText(
                        f"{directory}/out.{extension}"
                    )
                dialog.accept()
            self.wait_until_idle()
            assert Path(directory, f"out.{extension}").exists()

    def measure_all_actions(self) -> None:
        dispatch = self.store.dispatch
        for name, action in {
            "One frame of a threshold drag, Evaluate": self.measure_threshold_drag,
            "Other positive class": partial(dispatch, State.with_swapped_positive_class),
            "Other model": partial(self.store.update_state, model_index=1),
            "Language switch": self.get_trigger("window.other_language"),
            "Language switch back": self.get_trigger("window.other_language"),
            "Dark theme": self.get_trigger("window.dark"),
            "Row table": partial(dispatch, lambda state: state.with_active_view("rows")),
            "Decide": self.get_trigger("window.decide"),
            "One frame of a threshold drag, Decide": self.measure_threshold_drag,
            "Every tab of Decide": self.visit_all_tabs,
            "Compare": self.get_trigger("window.compare"),
            "Every tab of Compare": self.visit_all_tabs,
            "Diagnose": self.get_trigger("window.diagnose"),
            "Slices by site": partial(
                dispatch,
                lambda state: state.with_settings(slices=("site",)).with_active_view("slices"),
            ),
            "Find weak slices": partial(
                dispatch,
                lambda state: state.with_settings(find_slices=True).with_active_view("weak_slices"),
            ),
            "Every tab of Diagnose": self.visit_all_tabs,
            "Glossary index": partial(
                dispatch,
                lambda state: (
                    replace(state, glossary_term=None)
                    .with_option("glossary index", True)
                    .with_active_view("glossary")
                ),
            ),
            "PDF report": partial(self.export_file, "pdf"),
            "Save": partial(self.export_file, "evalgui"),
            "Lesson": self.get_trigger("window.learn"),
            "Projector mode": self.get_trigger("window.projector"),
        }.items():
            self.measure_action(name, action)


def run_probe(mode: str, arguments: list[str]) -> None:
    """Time opening the file in `arguments` and, if `mode` is "tour", all other actions.

    Opening is deferred until the empty window is shown, so that it is timed separately.
    """
    deferred_calls: list[Callable[[], None]] = []
    original_open = FileOpener.open_sources

    def measure_and_exit() -> None:
        window = next(
            widget for widget in QApplication.topLevelWidgets() if isinstance(widget, MainWindow)
        )
        probe = WindowProbe(window)
        probe.measure_action("Open", deferred_calls[0])
        assert window.store.state.dataset is not None
        if mode == "tour":
            probe.measure_all_actions()
        os._exit(0)

    FileOpener.open_sources = lambda *args: deferred_calls.append(partial(original_open, *args))  # type: ignore[method-assign, assignment]
    QApplication.exec = lambda _: measure_and_exit()  # type: ignore[method-assign, assignment, misc]
    main([*arguments, "--size", "1366x768", "--lang", "en"])


if __name__ == "__main__":
    run_probe(sys.argv[1], sys.argv[2:])
