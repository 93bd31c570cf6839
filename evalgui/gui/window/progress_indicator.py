"""A progress bar with a Cancel button, shown once a job has run noticeably long."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QSizePolicy, QWidget

from evalgui.gui.core.actions import create_action, create_tool_button
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.core.job_scheduler import WorkerPool
from evalgui.gui.widgets.inputs import create_plain_label

_SHOW_DELAY_SECONDS = 0.25


class ProgressIndicator(QWidget):
    def __init__(self, app_context: AppContext) -> None:
        super().__init__()
        self._app_context = app_context
        self._label, self._progress_bar = create_plain_label(kind="muted"), QProgressBar()
        self._label.setMinimumWidth(10)
        self._progress_bar.setFixedWidth(70)
        self._progress_bar.setTextVisible(False)
        self._cancel_action = create_action(app_context, "window.cancel", self._cancel_jobs, "Esc")
        self._cancel_action.setEnabled(False)
        self.cancel_button = create_tool_button(self._cancel_action)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (self._label, self._progress_bar, self.cancel_button):
            layout.addWidget(widget)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._update_progress)
        app_context.scheduler.started.connect(self._start_polling)
        app_context.scheduler.idle.connect(self._update_progress)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.hide()

    def _cancel_jobs(self) -> None:
        self._app_context.scheduler.cancel_by_user()
        self._update_progress()

    def _start_polling(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _update_progress(self) -> None:
        jobs = self._app_context.scheduler.jobs.values()
        slow_jobs = [job for job in jobs if time.monotonic() - job.start_time > _SHOW_DELAY_SECONDS]
        self.setVisible(bool(slow_jobs))
        self._cancel_action.setEnabled(bool(slow_jobs))
        if not jobs:
            self._timer.stop()
        if slow_jobs:
            job = min(slow_jobs, key=lambda job: (job.pool is not WorkerPool.FILES, job.start_time))
            self._label.setText(self._app_context.localizer.translate(job.label_key))
            self._progress_bar.setAccessibleName(self._label.text())
            self._progress_bar.setRange(0, 0 if job.progress is None else 100)
            self._progress_bar.setValue(round(100 * (job.progress or 0)))
