"""The Learn page: creates its four tabs on demand and stores the progress in the preferences."""

from functools import partial
from importlib import import_module

from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QVBoxLayout, QWidget

from evalgui.gui.core.actions import create_action, create_tool_button
from evalgui.gui.core.app_context import AppContext
from evalgui.gui.core.job_scheduler import WorkerPool
from evalgui.gui.core.message_boxes import show_question
from evalgui.gui.learn.widgets import (
    add_paging_shortcuts,
    build_learn_style_sheet,
    create_card,
    create_focusable_panel,
    create_push_button,
    create_state_label,
)
from evalgui.learn import progress
from evalgui.learn.progress import PAGE_IDS, get_student_progress
from evalgui.views.core.view import View
from evalgui.views.shared.glossary import GLOSSARY_VIEW

_PREFERENCE_KEY = "learn"
_PAGE_ICON_NAMES = "learn", "decide", "check", "search"
PRELOADED_MODULES = {
    "lesson": ("evalgui.learn.lesson", "evalgui.learn.quiz"),
    "sandbox": ("evalgui.learn.sandbox",),
    "exercises": (
        "evalgui.learn.printouts",
        "evalgui.report.composition",
        "evalgui.report.rendering",
    ),
    "glossary": (),
}
"""The slow imports of each page. A worker thread imports them, so none may import Qt."""


def _create_view_row(app_context: AppContext, *views_and_stretches: tuple[View, int]) -> QWidget:
    widget = QWidget()
    layout = QHBoxLayout(widget)
    layout.setContentsMargins(0, 0, 0, 0)
    for view, stretch in views_and_stretches:
        layout.addWidget(create_card(create_focusable_panel(app_context, view)), stretch)
    return widget


class LearnPage(QWidget):
    def __init__(self, app_context: AppContext) -> None:
        super().__init__()
        self._app_context, store = app_context, app_context.store
        stored_progress = progress.parse_progress(app_context.preferences.get(_PREFERENCE_KEY, {}))
        store.dispatch(lambda state: progress.with_student_progress(state, stored_progress))
        store.subscribe(
            get_student_progress,
            lambda current_progress: app_context.preferences.set(
                _PREFERENCE_KEY, progress.serialize_progress(current_progress)
            ),
        )
        self.pages_by_id: dict[str, QWidget] = {}
        self._stack = QStackedWidget()
        # Style the stack, because the window's theme sets the style sheet of the page itself.
        store.subscribe(
            lambda _: store.theme,
            lambda theme: self._stack.setStyleSheet(build_learn_style_sheet(theme)),
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 4, 8, 6)
        layout.setSpacing(4)
        layout.addLayout(self._create_header())
        layout.addWidget(self._stack, 1)
        store.subscribe(lambda state: get_student_progress(state).page_id, self._show_page)

    def activate_view(self, view_id: str) -> bool:
        """Open the tab of `view_id` and return whether there is one. Only the glossary has one."""
        if view_id == GLOSSARY_VIEW.id:
            self._open_page("glossary")
        return view_id == GLOSSARY_VIEW.id

    def _create_header(self) -> QHBoxLayout:
        app_context, layout = self._app_context, QHBoxLayout()
        layout.setSpacing(2)
        for page_number, (page_id, icon_name) in enumerate(
            zip(PAGE_IDS, _PAGE_ICON_NAMES, strict=True), 1
        ):
            action = create_action(
                app_context,
                f"classroom.{page_id}",
                partial(self._open_page, page_id),
                f"Alt+{page_number}",
                icon_name=icon_name,
                is_checked=partial(
                    lambda page_id, state: get_student_progress(state).page_id == page_id, page_id
                ),
            )
            layout.addWidget(create_tool_button(action))
        layout.addStretch()
        layout.addWidget(
            create_state_label(
                app_context,
                lambda state: state.localizer.translate("classroom.lesson_title"),
                "strong",
            )
        )
        layout.addStretch()
        layout.addWidget(create_push_button(app_context, "classroom.reset", self._confirm_reset))
        return layout

    def _open_page(self, page_id: str) -> None:
        self._app_context.store.update_state(workspace_id="learn")
        self._app_context.store.dispatch(progress.create_progress_action(page_id=page_id))

    def _show_page(self, page_id: str) -> None:
        if page_id in self.pages_by_id:
            self._stack.setCurrentWidget(self.pages_by_id[page_id])
            return
        self._app_context.scheduler.submit(
            (self, page_id),
            lambda: [import_module(module_name) for module_name in PRELOADED_MODULES[page_id]],
            lambda _: self._add_page(page_id),
            pool=WorkerPool.VIEWS,
            on_cancel=partial(self._add_page, page_id),
        )

    def _add_page(self, page_id: str) -> None:
        self.pages_by_id[page_id] = self._create_page(page_id)
        self._stack.addWidget(self.pages_by_id[page_id])
        if get_student_progress(self._app_context.store.state).page_id == page_id:
            self._stack.setCurrentWidget(self.pages_by_id[page_id])

    def _create_page(self, page_id: str) -> QWidget:
        if page_id == "lesson":
            from evalgui.gui.learn.lesson_page import LessonPage

            return LessonPage(self._app_context)
        if page_id == "exercises":
            from evalgui.gui.learn.exercises_page import ExercisesPage

            return ExercisesPage(self._app_context)
        if page_id == "sandbox":
            from evalgui.learn.sandbox import (
                SANDBOX_CONTROLS,
                SANDBOX_PLOTS,
                create_sandbox_step_action,
            )

            widget = _create_view_row(
                self._app_context, (SANDBOX_CONTROLS, 35), (SANDBOX_PLOTS, 65)
            )
            add_paging_shortcuts(
                self._app_context,
                widget,
                create_sandbox_step_action(-1),
                create_sandbox_step_action(1),
            )
            return widget
        return _create_view_row(self._app_context, (GLOSSARY_VIEW, 1))

    def _confirm_reset(self) -> None:
        app_context = self._app_context
        reset_progress = partial(app_context.store.dispatch, progress.reset_student_progress)
        show_question(
            app_context,
            app_context.localizer.translate("classroom.reset_question"),
            {"classroom.erase": reset_progress},
        )
