"""A one-line progress indicator on stderr, shown only on a terminal and after a delay."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from evalgui.data.progress import use_progress_callback

DISPLAY_DELAY_SECONDS = 0.7
_REFRESH_SECONDS = 0.2


class _ProgressThread(Thread):
    """Redraws on a timer, because a library call can run for seconds without reporting progress."""

    def __init__(self, label: str) -> None:
        super().__init__(daemon=True)
        self.label, self.stop_event = label, Event()
        self.fraction: float | None = None

    def set_fraction(self, fraction: float | None) -> None:
        self.fraction = fraction

    def run(self) -> None:
        start_time, width = time.monotonic(), 0
        self.stop_event.wait(DISPLAY_DELAY_SECONDS)
        while not self.stop_event.is_set():
            fraction = self.fraction
            percentage = "" if fraction is None else f" {fraction:.0%}"
            text = f"{self.label}… {time.monotonic() - start_time:.0f} s{percentage}"
            width = max(width, len(text))
            print(f"\r{text:{width}}", end="", file=sys.stderr, flush=True)
            self.stop_event.wait(_REFRESH_SECONDS)
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)


@contextmanager
def show_progress(label: str) -> Iterator[None]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield
        return
    thread = _ProgressThread(label)
    thread.start()
    try:
        with use_progress_callback(thread.set_fraction):
            yield
    finally:
        thread.stop_event.set()
        thread.join()
