"""The document model that the HTML, PDF, xlsx and text writers share."""

from collections.abc import Mapping
from dataclasses import dataclass

from evalgui.text.localizer import Localizer
from evalgui.views.core.blocks import Block, SideBySide
from evalgui.views.core.chart import MAX_TYPESET_MATRIX_CLASSES, Chart, Matrix

PAGE_WIDTH_PX = 760
"""The width of the text area, in the pixels in which plots are rendered."""
_COLUMN_WIDTH_PX = 360

RenderedPlots = Mapping[Chart | Matrix, bytes]
"""Maps each plot block to a one-page PDF."""


@dataclass(frozen=True)
class AnswerSpace:
    """Blank lines for a handwritten answer."""

    line_count: int = 4


@dataclass(frozen=True)
class KeyValueList:
    items: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Tile:
    title: str
    value: str
    details: tuple[str, ...] = ()


@dataclass(frozen=True)
class TileRow:
    """Key estimates in large type. Some formats omit tiles, so each must also be in a table."""

    items: tuple[Tile, ...]


DocumentBlock = Block | AnswerSpace | KeyValueList | TileRow


@dataclass(frozen=True)
class Section:
    title: str
    blocks: tuple[DocumentBlock, ...]
    """The writers ignore `Controls` blocks."""
    starts_new_page: bool = False
    keep_together: bool = False
    """Prevents a page break inside the section, which must therefore fit on one page."""
    is_small: bool = False
    """Uses a smaller font, for reference material."""
    is_narrow: bool = False
    """In a PDF, consecutive narrow sections flow in two columns."""


@dataclass(frozen=True)
class SizedPlot:
    block: Chart | Matrix
    size: tuple[int, int]
    """Width and height in pixels."""


@dataclass(frozen=True)
class Document:
    title: str
    localizer: Localizer
    sections: tuple[Section, ...]
    subtitle: str = ""

    @property
    def plots(self) -> list[SizedPlot]:
        """The plots that must be rendered before the document is written as HTML or PDF."""
        blocks = [(block, section) for section in self.sections for block in section.blocks]
        return [
            plot
            for block, section in blocks
            for plot in list_block_plots(block, is_narrow=section.is_narrow)
        ]


def list_block_plots(block: DocumentBlock, *, is_narrow: bool = False) -> list[SizedPlot]:
    if isinstance(block, SideBySide):
        width = PAGE_WIDTH_PX // min(len(block.items), 2) - 8
        return [
            SizedPlot(item, (width, _compute_plot_height(item, 330)))
            for item in block.items
            if is_rendered_as_plot(item)
        ]
    if isinstance(block, Chart):
        return [
            SizedPlot(
                block,
                (
                    _COLUMN_WIDTH_PX if is_narrow else PAGE_WIDTH_PX,
                    _compute_plot_height(block, 280),
                ),
            )
        ]
    if isinstance(block, Matrix) and is_rendered_as_plot(block):
        return [SizedPlot(block, (PAGE_WIDTH_PX, 600))]
    return []


def is_rendered_as_plot(block: Chart | Matrix) -> bool:
    return isinstance(block, Chart) or len(block.class_names) > MAX_TYPESET_MATRIX_CLASSES


def _compute_plot_height(block: Chart | Matrix, default_height: int) -> int:
    if isinstance(block, Chart) and block.y.categories:
        return min(max(block.min_height, 90 + 20 * len(block.y.categories)), 900)
    return min(max(block.min_height, default_height), 900)
