"""Renders a document as plain text, for a terminal or a pipe."""

import textwrap
from collections.abc import Iterator

from evalgui.export.tables import list_text_rows, to_display_table
from evalgui.report.document import (
    AnswerSpace,
    Document,
    DocumentBlock,
    KeyValueList,
    Section,
    is_rendered_as_plot,
)
from evalgui.report.writers.footnotes import collect_footnotes
from evalgui.report.writers.table_layout import (
    drop_empty_columns,
    measure_text_width,
    split_wide_table,
)
from evalgui.text.bidi import strip_bidi_controls
from evalgui.text.control_characters import to_printable_line
from evalgui.views.core.blocks import Formula, Note, SideBySide, Table
from evalgui.views.core.chart import Matrix

LINE_WIDTH = 100


def render_plain_text(document: Document) -> str:
    paragraphs = [_format_heading(document.title, "="), _wrap_text(document.subtitle)]
    for section in document.sections:
        body = [text for block in section.blocks for text in _iter_paragraphs(block, section)]
        if body:
            paragraphs += ["\n" + _format_heading(section.title, "-"), *body]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _sanitize_text(text: str) -> str:
    # Use ASCII minus signs, so that other programs can parse the numbers.
    return to_printable_line(strip_bidi_controls(text)).replace("−", "-")


def _format_heading(title: str, character: str) -> str:
    return f"{_sanitize_text(title)}\n{character * min(measure_text_width(title), LINE_WIDTH)}"


def _wrap_text(text: str, prefix: str = "") -> str:
    hanging_indent = " " * measure_text_width(prefix)
    return textwrap.fill(
        _sanitize_text(text),
        LINE_WIDTH,
        initial_indent=prefix,
        subsequent_indent=hanging_indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _pad_text(text: str, width: int, *, align_left: bool) -> str:
    padding = " " * (width - measure_text_width(text))
    return text + padding if align_left else padding + text


def _iter_paragraphs(block: DocumentBlock, section: Section) -> Iterator[str]:
    match block:
        case Note(kind="code"):
            yield to_printable_line(block.text)
        case Note():
            first_line, *other_lines = block.text.split("\n")
            prefix = "! " if block.kind == "warning" else ""
            yield "\n".join(
                [
                    _wrap_text(first_line, prefix),
                    *(_wrap_text(line, " " * len(prefix)) for line in other_lines),
                ]
            )
        case Table() if block.rows:
            yield from _iter_table_paragraphs(block, section)
        case Matrix() if not is_rendered_as_plot(block):
            yield from _iter_table_paragraphs(to_display_table(block), section)
        case SideBySide():
            yield from (text for item in block.items for text in _iter_paragraphs(item, section))
        case KeyValueList():
            width = max(measure_text_width(name) for name, _ in block.items)
            names = (
                _pad_text(_sanitize_text(name), width, align_left=True) + "  "
                for name, _ in block.items
            )
            yield "\n".join(map(_wrap_text, (value for _, value in block.items), names))
        case Formula():
            yield block.latex
        case AnswerSpace():
            yield "\n" * block.line_count


def _iter_table_paragraphs(full_table: Table, section: Section) -> Iterator[str]:
    table = drop_empty_columns(to_display_table(full_table))
    if table.title not in ("", section.title):
        yield _wrap_text(table.title)
    for subtable in split_wide_table(
        table, _measure_column_widths(_format_cell_texts(table, section)), LINE_WIDTH
    ):
        text_rows = _format_cell_texts(subtable, section)
        widths = _measure_column_widths(text_rows)
        text_rows.insert(1, ["-" * width for width in widths])
        lines = [
            "  ".join(
                _pad_text(text, width, align_left=column.kind == "text")
                for text, width, column in zip(row, widths, subtable.columns, strict=True)
            ).rstrip()
            for row in text_rows
        ]
        notes = enumerate(collect_footnotes(subtable, section).texts, 1)
        yield "\n".join([*lines, *(_wrap_text(text, f"[{number}] ") for number, text in notes)])


def _format_cell_texts(table: Table, section: Section) -> list[list[str]]:
    """Return the header row and the cell texts of `table`, with their footnote markers."""
    numbers = collect_footnotes(table, section).numbers
    numbers.insert(0, [None] * len(table.columns))
    markers = [[f" [{number}]" if number else "" for number in row] for row in numbers]
    # Pad the markers of a column to one width, so that the digits stay aligned.
    widths = _measure_column_widths(markers)
    return [
        [
            _sanitize_text(text) + marker.ljust(width)
            for text, marker, width in zip(*row, widths, strict=True)
        ]
        for row in zip(list_text_rows(table), markers, strict=True)
    ]


def _measure_column_widths(text_rows: list[list[str]]) -> list[int]:
    return [max(map(measure_text_width, column)) for column in zip(*text_rows, strict=True)]
