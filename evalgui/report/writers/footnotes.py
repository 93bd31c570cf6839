"""Converts the tooltips that qualify an estimate into footnotes, since reports have no hover."""

from dataclasses import dataclass

from evalgui.report.document import Section
from evalgui.views.core.blocks import Cell, Column, Note, Table

_MAX_DISTINCT_TOOLTIPS = 3


@dataclass(frozen=True)
class Footnotes:
    texts: list[str]
    numbers: list[list[int | None]]
    """The 1-based footnote number of each cell, or None, indexed by row and column."""


def _get_footnote_text(cell: Cell, column: Column) -> str:
    if column.kind in ("text", "whisker"):
        return ""
    # The first line of an interval's tooltip names its method, which the methods section states.
    return cell.tooltip.partition("\n")[2] if isinstance(cell.value, tuple) else cell.tooltip


def collect_footnotes(table: Table, section: Section) -> Footnotes:
    """Number the tooltips of `table`, except those that a note in `section` already contains."""
    cells = [list(zip(row.cells, table.columns, strict=True)) for row in table.rows]
    number_tooltips = {
        cell.tooltip for row in cells for cell, _ in row if isinstance(cell.value, float | int)
    }
    # Multi-line tooltips, or many distinct ones on numbers, show details rather than caveats.
    has_many_tooltips = len(number_tooltips - {""}) > _MAX_DISTINCT_TOOLTIPS
    skipped_tooltips = {
        tooltip for tooltip in number_tooltips if has_many_tooltips or "\n" in tooltip
    }
    notes_text = "\n".join(block.text for block in section.blocks if isinstance(block, Note))
    number_by_text: dict[str, int] = {}

    def assign_number(tooltip: str) -> int | None:
        if not tooltip or tooltip in skipped_tooltips or tooltip in notes_text:
            return None
        return number_by_text.setdefault(tooltip, len(number_by_text) + 1)

    numbers = [[assign_number(_get_footnote_text(*pair)) for pair in row] for row in cells]
    return Footnotes(list(number_by_text), numbers)
