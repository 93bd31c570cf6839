"""Runs jobs in worker threads. A new job replaces the pending job with the same key."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from threading import Event
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from evalgui.data.progress import Cancelled, use_progress_callback

T = TypeVar("T")


class WorkerPool(Enum):
    """Each pool has its own threads, so resampling never delays a threshold update."""

    VIEWS = "views"
    SLOW = "slow"
    FILES = "files"


_SLOW_CALLBACK_SECONDS = 0.006
_THREAD_COUNTS = {WorkerPool.VIEWS: 4, WorkerPool.SLOW: 2, WorkerPool.FILES: 3}


def _reduce_thread_priority() -> None:
    """Lower the priority of the calling thread, so that workers do not delay painting."""
    # Only Linux has per-thread priorities.
    if sys.platform == "linux":
        os.nice(10)


@dataclass(eq=False)
class Job:
    key: Hashable
    label_key: str
    """The catalog key of the progress bar's text."""
    pool: WorkerPool
    on_done: Callable[[Any], object]
    on_error: Callable[[Exception], object] | None
    on_cancel: Callable[[], object] | None
    progress: float | None = None
    start_time: float = field(default_factory=time.monotonic)
    cancel_event: Event = field(default_factory=Event)

    def update_progress(self, fraction: float | None) -> None:
        if self.cancel_event.is_set():
            raise Cancelled
        if fraction is not None:
            self.progress = fraction


def _as_exception(error: BaseException) -> Exception:
    """Wrap `error` if it is no Exception, as with a Rust panic, so that its job still ends."""
    if isinstance(error, Exception):
        return error
    wrapped = RuntimeError(str(error))
    wrapped.__cause__ = error
    return wrapped


class JobScheduler(QObject):
    failed = Signal(object)
    """Emitted with the error of a job that has no `on_error` callback."""
    started = Signal()
    idle = Signal()
    _finished = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.jobs: dict[Hashable, Job] = {}
        self._executors = {
            pool: ThreadPoolExecutor(thread_count, pool.value, _reduce_thread_priority)
            for pool, thread_count in _THREAD_COUNTS.items()
        }
        self._is_closed = False
        self._result_queue: deque[Callable[[], None]] = deque()
        self._dispatch_timer = QTimer(self, singleShot=True, interval=3)
        self._dispatch_timer.timeout.connect(self._dispatch_results)
        self._finished.connect(self._enqueue_result, Qt.ConnectionType.QueuedConnection)

    def submit(
        self,
        key: Hashable,
        function: Callable[[], T],
        on_done: Callable[[T], object],
        on_error: Callable[[Exception], object] | None = None,
        *,
        pool: WorkerPool = WorkerPool.FILES,
        label_key: str = "window.computing",
        delay_seconds: float = 0.0,
        on_cancel: Callable[[], object] | None = None,
    ) -> None:
        """Run `function` in `pool`, cancelling any job with the same `key`.

        `function` must not use Qt. The callbacks run in the GUI thread.
        """
        if self._is_closed:
            return
        self.cancel(key)
        job = self.jobs[key] = Job(key, label_key, pool, on_done, on_error, on_cancel)
        self._executors[pool].submit(self._run_job, job, function, delay_seconds)
        self.started.emit()

    def cancel(self, key: Hashable) -> None:
        if job := self.jobs.pop(key, None):
            job.cancel_event.set()

    def cancel_by_user(self) -> None:
        """Cancel the file jobs if there are any, else all jobs, and call their `on_cancel`."""
        jobs = list(self.jobs.values())
        for job in [job for job in jobs if job.pool is WorkerPool.FILES] or jobs:
            self.cancel(job.key)
            if job.on_cancel:
                job.on_cancel()

    def shut_down(self) -> None:
        self._is_closed = True
        for key in list(self.jobs):
            self.cancel(key)
        for executor in self._executors.values():
            executor.shutdown(cancel_futures=True)

    def _run_job(self, job: Job, function: Callable[[], object], delay_seconds: float) -> None:
        if job.cancel_event.wait(max(job.start_time + delay_seconds - time.monotonic(), 0)):
            return
        try:
            with use_progress_callback(job.update_progress):
                result = function()
        except Cancelled:
            return
        except BaseException as error:
            callback = job.on_error or self.failed.emit
            self._finished.emit(partial(self._deliver, job, callback, _as_exception(error)))
        else:
            self._finished.emit(partial(self._deliver, job, job.on_done, result))

    def _enqueue_result(self, delivery: Callable[[], None]) -> None:
        self._result_queue.append(delivery)
        if not self._dispatch_timer.isActive():
            self._dispatch_results()

    def _dispatch_results(self) -> None:
        """Deliver queued results, returning to the event loop after each slow callback."""
        while self._result_queue:
            start_time, is_fast = time.monotonic(), False
            try:
                self._result_queue.popleft()()
                is_fast = time.monotonic() - start_time <= _SLOW_CALLBACK_SECONDS
            finally:
                # Also after a callback raises, or the remaining results would never be delivered.
                if not is_fast:
                    self._dispatch_timer.start()
            if not is_fast:
                return

    def _deliver(self, job: Job, callback: Callable[[Any], object], result: object) -> None:
        if self.jobs.get(job.key) is job:
            del self.jobs[job.key]
            callback(result)
        if not self.jobs:
            self.idle.emit()
