"""Shows one `View` and updates it while the panel is visible."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from evalgui.charts.formula import render_formula_svg
from evalgui.charts.theme import Theme
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.core.message_boxes import format_expected_error
from evalgui.gui.core.state_subscriber import AsyncStateSubscriber
from evalgui.gui.export.block_export import create_export_menu
from evalgui.gui.widgets.block_panel import BlockPanel
from evalgui.gui.widgets.stale_overlay import StaleOverlay
from evalgui.views.core.blocks import Block, Formula, Note, Table
from evalgui.views.core.chart import Chart, Matrix
from evalgui.views.core.state import Action, State
from evalgui.views.core.value_masking import ValueMasker
from evalgui.views.core.view import View, ViewContext

BuildResult = tuple[Sequence[Block], list[str]]
"""The blocks of a view and the keys of its masked values."""


def preload_formulas(blocks: Sequence[Block], theme: Theme) -> None:
    """Fill the formula cache in the worker thread, so that the GUI thread does not render them."""
    for block in blocks:
        if isinstance(block, Formula):
            render_formula_svg(block.latex, theme.get_color("text"))


class ViewPanel(BlockPanel):
    def __init__(self, app_context: AppContext, view: View, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.view = view
        self.masked_keys: list[str] = []
        """The keys of the values that are masked until the teacher reveals them."""
        self._app_context = app_context
        self.stale_overlay = StaleOverlay(self)
        self._subscriber = AsyncStateSubscriber(
            app_context, self._build_blocks, self._on_result, self._on_error, self._on_cancel
        )
        self.action_requested.connect(self._on_action_requested)
        self.export_requested.connect(self._show_export_menu)
        app_context.store.changed.connect(self._on_state_changed)

    def _build_blocks(self, context: ViewContext) -> BuildResult:
        state = context.state
        blocks = self.view.build(context) if self.view.is_available(state.dataset) else ()
        preload_formulas(blocks, Theme.from_state(state))
        if state.revealed_keys is None:
            return blocks, []
        masker = ValueMasker(self.view.id, state.revealed_keys)
        return masker.mask_blocks(blocks), masker.masked_keys

    def _on_result(self, result: BuildResult, state: State) -> None:
        blocks, self.masked_keys = result
        self.stale_overlay.cancel_and_hide()
        if not self._subscriber.is_current:
            self.stale_overlay.schedule_show()
        self.show_blocks(
            blocks, Theme.from_state(state), stale=state != self._app_context.store.state
        )

    def _on_action_requested(self, action: Action) -> None:
        self._app_context.store.dispatch(action)

    def _show_export_menu(self, block: Table | Chart | Matrix, position: QPoint) -> None:
        create_export_menu(self._app_context, block, self.view.id).popup(position)

    def _on_state_changed(self, old: State, new: State) -> None:
        """Dim stale blocks, or clear them so that old results never show under a new file name."""
        if new.dataset is not old.dataset and (self.view.requires_dataset or not self.isVisible()):
            self.clear(
                Note(new.localizer.translate("window.computing"), "muted"), Theme.from_state(new)
            )
        elif self.isVisible():
            self.stale_overlay.schedule_show()

    def _on_error(self, error: Exception) -> None:
        message = format_expected_error(self._app_context.localizer, error)
        self._show_retry_note(
            message or self._app_context.localizer.translate("window.view_failed"),
            keep_blocks=False,
        )
        if message is None:
            self._app_context.scheduler.failed.emit(error)

    def _on_cancel(self) -> None:
        self._show_retry_note(
            self._app_context.localizer.translate("window.cancelled"),
            keep_blocks=self._subscriber.is_current,
        )

    def _show_retry_note(self, text: str, *, keep_blocks: bool) -> None:
        def retry_build(state: State) -> State:
            self._subscriber.refresh()
            return state

        self.stale_overlay.cancel_and_hide()
        note = Note(
            text, "warning", self._app_context.localizer.translate("window.retry"), retry_build
        )
        self.show_blocks(
            [note, *(self.blocks if keep_blocks else ())], self._app_context.store.theme
        )

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._subscriber.is_current:
            self.stale_overlay.schedule_show()
        self._subscriber.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._subscriber.set_active(False)
