"""Measures table columns in characters and splits wide tables to fit a page."""

import unicodedata
from dataclasses import replace
from functools import cache

from evalgui.export.tables import select_columns
from evalgui.views.core.blocks import Table

_WHISKER_WIDTH = 14
_MAX_WRAPPED_WIDTH = 20
COLUMN_SPACING = 2


@cache
def _measure_character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def measure_text_width(text: str) -> int:
    """Return the width in terminal cells. Combining marks count 0, wide East Asian characters 2."""
    return len(text) if text.isascii() else sum(map(_measure_character_width, text))


def compute_min_column_width(table: Table, index: int) -> int:
    """Return the minimum width of column `index`. Headers and text can wrap; numbers cannot."""
    column = table.columns[index]
    if column.kind == "whisker":
        return _WHISKER_WIDTH
    cell_width = max((measure_text_width(row.cells[index].text) for row in table.rows), default=0)
    header_word_width = max(map(measure_text_width, column.title.split()), default=0)
    width = max(cell_width, min(header_word_width, _MAX_WRAPPED_WIDTH))
    return min(width, _MAX_WRAPPED_WIDTH) if column.kind == "text" else width


def split_wide_table(table: Table, widths: list[int], max_width: int) -> list[Table]:
    """Split `table` by columns into tables of at most `max_width`, each repeating the first column.

    Interval and whisker columns stay with their value column, even if that exceeds `max_width`.
    """
    groups: list[list[int]] = []
    for index, column in list(enumerate(table.columns))[1:]:
        kinds = [table.columns[group_index].kind for group_index in groups[-1]] if groups else []
        if kinds and column.kind in ("interval", "whisker") and column.kind not in kinds:
            groups[-1].append(index)
        else:
            groups.append([index])
    index_lists = [[0]]
    for group in groups:
        required_width = sum(widths[index] + COLUMN_SPACING for index in index_lists[-1] + group)
        if required_width > max_width and len(index_lists[-1]) > 1:
            index_lists.append([0])
        index_lists[-1] += group
    first, *rest = (select_columns(table, item) for item in index_lists)
    return [first, *(replace(item, title="") for item in rest)]


def drop_empty_columns(table: Table) -> Table:
    def has_content(index: int) -> bool:
        return any(row.cells[index].text or row.cells[index].whisker for row in table.rows)

    return select_columns(table, [0, *filter(has_content, range(1, len(table.columns)))])
