"""Selects the views that become sections of a report."""

from itertools import chain

from evalgui.data.dataset import Dataset
from evalgui.data.message import InputError, Message
from evalgui.views.core.state import State
from evalgui.views.core.view import ReportScope, ReportSection, View
from evalgui.views.workspaces import list_workspaces

GLOSSARY_SECTION = View(
    "terms",
    "report.terms",
    lambda context: (),
    is_per_model=False,
    report_section=ReportSection(lambda scope: not scope.is_console),
)
"""A placeholder view for the glossary entries of the terms in the other sections."""


def _group_views_by_workspace() -> dict[str, list[View]]:
    return {
        workspace.id: [
            view for view in workspace.views if view.report_section and view.requires_dataset
        ]
        for workspace in list_workspaces()
    }


def _get_views_by_id() -> dict[str, View]:
    workspace_views = chain.from_iterable(_group_views_by_workspace().values())
    return {view.id: view for view in (*workspace_views, GLOSSARY_SECTION)}


def list_section_ids() -> tuple[str, ...]:
    return tuple(_get_views_by_id())


def list_available_sections(dataset: Dataset) -> list[View]:
    """Return the reportable views that apply to `dataset`, in report order."""
    order_by_view = {
        view: section.order
        for view in _get_views_by_id().values()
        if (section := view.report_section)
        and view.applies_to(dataset)
        and section.applies_to(dataset)
    }
    return sorted(order_by_view, key=order_by_view.__getitem__)


def list_default_section_ids(state: State, output_format: str = "pdf") -> tuple[str, ...]:
    """Return the ids of the standard sections and of those that the settings make relevant."""
    assert state.dataset is not None
    scope = ReportScope(state.dataset, state.settings, output_format)
    return tuple(
        view.id
        for view in list_available_sections(state.dataset)
        if view.report_section and view.report_section.is_default(scope)
    )


def validate_section_names(names: tuple[str, ...]) -> None:
    workspace_ids = (key for key, views in _group_views_by_workspace().items() if views)
    valid_names = tuple(dict.fromkeys(("default", "all", *workspace_ids, *list_section_ids())))
    for name in names:
        if name not in valid_names:
            raise InputError(
                Message("options.not_a_choice", option="--section", text=name, ids=valid_names)
            )


def resolve_sections(state: State, names: tuple[str, ...], output_format: str) -> list[View]:
    """Return the views that `names` select: view ids, workspace ids, "default" or "all"."""
    assert state.dataset is not None
    validate_section_names(names)
    ids_by_name = {
        workspace_id: tuple(view.id for view in views)
        for workspace_id, views in _group_views_by_workspace().items()
    }
    ids_by_name["default"] = list_default_section_ids(state, output_format)
    ids_by_name["all"] = list_section_ids()
    view_ids = {view_id for name in names for view_id in ids_by_name.get(name, (name,))}
    return [view for view in list_available_sections(state.dataset) if view.id in view_ids]
