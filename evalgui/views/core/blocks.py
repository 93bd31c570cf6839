"""The block types that views return. All texts are localized plain text, never markup."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

from evalgui.views.core.chart import Chart, Matrix, Tone
from evalgui.views.core.state import Action, State


@dataclass(frozen=True)
class Whisker:
    """An interval drawn in a cell. All fields are positions on a scale from 0 to 1."""

    value: float
    low: float | None = None
    high: float | None = None
    baseline: float | None = None
    tone: Tone = "accent"


@dataclass(frozen=True)
class Cell:
    text: str = ""
    value: float | tuple[float, float] | None = None
    """The full-precision number or interval that `text` shows, for exports."""
    tooltip: str = ""
    tone: Tone = "text"
    is_bold: bool = False
    whisker: Whisker | None = None
    on_click: Action | None = field(default=None, compare=False)
    standard_deviation: float | None = None


@dataclass(frozen=True)
class Column:
    title: str = ""
    kind: Literal["text", "number", "interval", "whisker"] = "number"
    """Text exports omit "whisker" columns, which are drawings."""
    tooltip: str = ""


@dataclass(frozen=True)
class Row:
    cells: tuple[Cell, ...]
    is_selected: bool = False
    on_click: Action | None = field(default=None, compare=False)
    """Applies to the cells that have no `on_click` of their own."""


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    title: str = ""
    has_individual_rows: bool = False
    """The table shows rows of the user's file, so reports omit it unless requested."""


@dataclass(frozen=True)
class Note:
    text: str
    kind: Literal["plain", "muted", "heading", "lead", "good", "warning", "code"] = "plain"
    link_text: str = ""
    """The text of a link after `text`. Reports omit it."""
    on_click: Action | None = field(default=None, compare=False)
    language: str | None = None
    """Sets the paragraph direction if it differs from that of the UI language."""


@dataclass(frozen=True)
class Formula:
    latex: str
    """Latin symbols only."""
    on_click: Action | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Choice:
    label: str
    options: tuple[tuple[Hashable, str], ...]
    value: Hashable
    on_change: Callable[[State, Any], State] = field(compare=False)
    show_label: bool = True
    """If False, `label` is only the accessible name."""


@dataclass(frozen=True)
class Toggle:
    label: str
    value: bool
    on_change: Callable[[State, bool], State] = field(compare=False)


@dataclass(frozen=True)
class NumberField:
    label: str
    value: float
    value_range: tuple[float, float]
    on_change: Callable[[State, float], State] = field(compare=False)
    step: float = 1.0
    is_integer: bool = False
    has_slider: bool = False


@dataclass(frozen=True)
class Button:
    label: str
    on_click: Action = field(compare=False)
    is_primary: bool = False


@dataclass(frozen=True)
class SearchField:
    label: str
    text: str
    on_change: Callable[[State, str], State] = field(compare=False)


Control = Choice | Toggle | NumberField | Button | SearchField


@dataclass(frozen=True)
class Links:
    """A wrapping row of links. Reports omit it."""

    items: tuple[Button, ...]


@dataclass(frozen=True)
class Controls:
    """A wrapping row of inputs. Reports omit it."""

    items: tuple[Control, ...]


@dataclass(frozen=True, eq=False)
class SideBySide:
    items: tuple[Chart | Matrix, ...]


Block = Table | Note | Formula | Chart | Matrix | SideBySide | Controls | Links
