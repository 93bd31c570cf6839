"""The stack of workspace pages, each created on first use."""

from collections.abc import Callable

from PySide6.QtWidgets import QStackedWidget, QWidget

from evalgui.gui.core.app_context import AppContext
from evalgui.gui.core.styling import apply_style_sheet
from evalgui.gui.panels.dock_page import DockPage
from evalgui.gui.panels.view_panel import ViewPanel
from evalgui.views.core.state import State
from evalgui.views.core.view import View
from evalgui.views.workspaces import WORKSPACE_IDS, get_workspace

LEARN_PAGE_ID = "learn"
PAGE_IDS = (*WORKSPACE_IDS, LEARN_PAGE_ID)


def _create_dock_content(app_context: AppContext, view: View) -> QWidget:
    if view.id == "rows":
        from evalgui.gui.panels.rows import RowsPanel

        return RowsPanel(app_context)
    return ViewPanel(app_context, view)


class PageStack(QStackedWidget):
    def __init__(self, app_context: AppContext, create_start_page: Callable[[], QWidget]) -> None:
        super().__init__()
        self._app_context, self._create_start_page = app_context, create_start_page
        self.pages_by_id: dict[str, QWidget] = {}
        app_context.store.subscribe(self._get_page_id, self._show_page)
        app_context.store.subscribe(
            lambda state: state.view_activation,
            lambda activation: self._activate_view(activation[0]),
        )

    def _get_page_id(self, state: State) -> str:
        has_content = state.dataset is not None or state.workspace_id in ("decide", LEARN_PAGE_ID)
        return state.workspace_id if has_content else "start"

    def _show_page(self, page_id: str) -> None:
        apply_style_sheet(self.get_or_create_page(page_id), self._app_context.store.theme)
        self.setCurrentWidget(self.get_or_create_page(page_id))

    def get_or_create_page(self, page_id: str) -> QWidget:
        if page_id not in self.pages_by_id:
            self.pages_by_id[page_id] = self._create_page(page_id)
            self.addWidget(self.pages_by_id[page_id])
        return self.pages_by_id[page_id]

    def _create_page(self, page_id: str) -> QWidget:
        if page_id == "start":
            return self._create_start_page()
        if page_id == LEARN_PAGE_ID:
            from evalgui.gui.learn import LearnPage

            return LearnPage(self._app_context)
        return DockPage(self._app_context, get_workspace(page_id), _create_dock_content)

    def _activate_view(self, view_id: str) -> None:
        """Activate `view_id` on the current page, or switch to the first workspace that has it.

        The Learn page is the fallback.
        """
        if not view_id or self._try_activate_view(self.currentWidget(), view_id):
            return
        has_dataset = self._app_context.store.state.dataset is not None
        workspace_ids = [
            workspace_id
            for workspace_id in WORKSPACE_IDS
            if has_dataset and view_id in {view.id for view in get_workspace(workspace_id).views}
        ]
        self._app_context.store.update_state(workspace_id=(*workspace_ids, LEARN_PAGE_ID)[0])
        self._try_activate_view(self.currentWidget(), view_id)

    def _try_activate_view(self, page: QWidget | None, view_id: str) -> bool:
        """Return whether `page` has the view `view_id` and activated it."""
        activate_view = getattr(page, "activate_view", None)
        return bool(activate_view and activate_view(view_id))

    def save_layouts(self) -> None:
        for page in self.pages_by_id.values():
            if isinstance(page, DockPage):
                page.save_layout()
