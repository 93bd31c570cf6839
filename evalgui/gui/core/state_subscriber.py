"""Recomputes a result in a worker thread whenever the state changes."""

from collections.abc import Callable
from typing import Generic, TypeVar

from evalgui.gui.core.app_context import AppContext
from evalgui.gui.core.job_scheduler import WorkerPool
from evalgui.views.core.state import State
from evalgui.views.core.view import ViewContext

T = TypeVar("T")
# Delay of the blocking pass, so that it does not compete with a drag in progress.
_BLOCKING_DELAY_SECONDS = 0.08


class AsyncStateSubscriber(Generic[T]):
    """Runs `compute` in a worker after each state change and passes its result to `on_result`.

    The first pass is non-blocking. If it defers work, a blocking pass follows. A running first pass
    is not cancelled by a settings change, or a drag would show nothing until it ends.
    """

    def __init__(
        self,
        app_context: AppContext,
        compute: Callable[[ViewContext], T],
        on_result: Callable[[T, State], object],
        on_error: Callable[[Exception], object] | None = None,
        on_cancel: Callable[[], object] | None = None,
    ) -> None:
        self._store, self._scheduler = app_context.store, app_context.scheduler
        self._compute, self._on_result = compute, on_result
        self._on_error, self._on_cancel = on_error or app_context.scheduler.failed.emit, on_cancel
        self._is_active = False
        self._requested_state: State | None = None
        self._delivered_serial = -1
        app_context.store.changed.connect(self._on_state_changed)

    @property
    def is_current(self) -> bool:
        """Whether the last delivered result belongs to the current state."""
        return self._delivered_serial == self._store.serial

    def set_active(self, is_active: bool) -> None:
        if is_active == self._is_active:
            return
        self._is_active = is_active
        if is_active:
            self.refresh()
        else:
            self._cancel_jobs()

    def refresh(self) -> None:
        state = self._requested_state = self._store.state
        self._submit_pass(state, WorkerPool.VIEWS)

    def _cancel_jobs(self) -> None:
        self._requested_state = None
        for pool in (WorkerPool.VIEWS, WorkerPool.SLOW):
            self._scheduler.cancel((self, pool))

    def _on_state_changed(self) -> None:
        requested, state = self._requested_state, self._store.state
        if not self._is_active:
            return
        if requested is None or (requested.dataset, requested.model_index) != (
            state.dataset,
            state.model_index,
        ):
            self._cancel_jobs()
        elif (requested.settings, requested.view_options) != (state.settings, state.view_options):
            self._scheduler.cancel((self, WorkerPool.SLOW))
        if (self, WorkerPool.VIEWS) not in self._scheduler.jobs:
            self.refresh()

    def _submit_pass(self, state: State, pool: WorkerPool) -> None:
        compute, blocking = self._compute, pool is WorkerPool.SLOW

        def run_pass() -> tuple[T, bool]:
            context = ViewContext(state, blocking=blocking)
            return compute(context), context.is_incomplete

        self._scheduler.submit(
            (self, pool),
            run_pass,
            lambda result: self._on_pass_finished(state, pool, *result),
            lambda error: self._on_pass_failed(state, error),
            pool=pool,
            label_key="window.intervals" if blocking else "window.computing",
            delay_seconds=_BLOCKING_DELAY_SECONDS if blocking else 0,
            on_cancel=self._on_cancel,
        )

    def _on_pass_finished(
        self, state: State, pool: WorkerPool, result: T, is_incomplete: bool
    ) -> None:
        is_current = state == self._store.state
        if not is_current:
            self.refresh()
        elif is_incomplete and (self, WorkerPool.SLOW) not in self._scheduler.jobs:
            self._submit_pass(state, WorkerPool.SLOW)
        if is_current or pool is WorkerPool.VIEWS:
            self._delivered_serial = self._store.serial if is_current else -1
            self._on_result(result, state)

    def _on_pass_failed(self, state: State, error: Exception) -> None:
        if state == self._store.state:
            self._on_error(error)
        else:
            self.refresh()
