"""The query that selects, searches and sorts the rows of the row table."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from evalgui.analysis.row_selection import RowSelection, find_selected_rows
from evalgui.data.cache import ResultCache
from evalgui.data.dataset import Dataset
from evalgui.data.settings import Settings
from evalgui.session.rows.fields import list_row_table_fields
from evalgui.text.localizer import Localizer
from evalgui.views.core.state import State
from evalgui.views.core.view import ViewContext

if TYPE_CHECKING:
    from evalgui.session.rows.row_set import RowSet


@dataclass(frozen=True)
class SortOrder:
    column_index: int
    is_descending: bool


@dataclass(frozen=True)
class RowQuery:
    dataset: Dataset
    model_index: int
    selection: RowSelection
    settings: Settings
    localizer: Localizer
    text: str = ""
    """The search text. An empty string matches all rows."""
    order: SortOrder | None = None

    def fetch_rows(self) -> "RowQueryResult":
        """Select, search and sort the rows. Slow; call it in a worker thread.

        The latest stage results are cached, so that sorting does not repeat the search.
        """
        # Imported lazily in the worker, because `pyarrow.compute` takes 50 ms to load.
        from evalgui.session.rows.row_set import RowSet

        context = ViewContext(
            State(self.dataset, self.settings, self.model_index, localizer=self.localizer)
        )
        stage_cache = self.dataset.cache.get_or_compute("row query stages", lambda: ResultCache(4))
        fields, counts = list_row_table_fields(context), self.dataset.counts
        key = self.model_index, self.selection, self.settings.positive, context.threshold

        selection_rows = stage_cache.get_or_compute(
            key, lambda: find_selected_rows(context.evaluation, self.model_index, self.selection)
        )
        rows = stage_cache.get_or_compute(
            (key, self.text),
            lambda: RowSet(fields, selection_rows, self.localizer).find_matching_rows(self.text),
        )
        if order := self.order:
            matches = RowSet(fields, rows, self.localizer)
            rows = stage_cache.get_or_compute(
                (key, self.text, order),
                lambda: matches.sort_rows(order.column_index, order.is_descending),
            )
        case_count = None if counts is None else int(counts[rows].sum())
        return RowQueryResult(RowSet(fields, rows, self.localizer), len(selection_rows), case_count)


@dataclass(frozen=True, eq=False)
class RowQueryResult:
    row_set: "RowSet"
    selected_row_count: int
    """The number of rows in the selection, before the search."""
    case_count: int | None
    """The sum of the count column over `row_set`; None if there is no count column."""
