"""Progress reporting and cancellation through a context variable."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

ProgressCallback = Callable[[float | None], None]
_progress_callback: ContextVar[ProgressCallback | None] = ContextVar("watcher", default=None)


class Cancelled(BaseException):
    """Raised by a progress callback to stop the job.

    It derives from BaseException so that `except Exception` does not catch it.
    """


def report_progress(fraction: float | None = None) -> None:
    """Pass `fraction` (0 to 1, or None if unknown) to the current progress callback.

    This is also the cancellation point: the callback may raise `Cancelled`.
    """
    callback = _progress_callback.get()
    if callback is not None:
        callback(fraction)


@contextmanager
def use_progress_callback(callback: ProgressCallback) -> Iterator[None]:
    token = _progress_callback.set(callback)
    try:
        yield
    finally:
        _progress_callback.reset(token)
