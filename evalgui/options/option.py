"""One option of the command line and the API, and the parsing of its value."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

from evalgui.data.message import InputError, Message
from evalgui.text.number_parsing import AmbiguousNumberError, parse_typed_number

AUTO = "auto"
"""The option value that restores the default, even if a saved evaluation stores another value."""


class OptionKind(Enum):
    TEXT = auto()
    CHOICE = auto()
    NUMBER = auto()
    INTEGER = auto()
    FLAG = auto()
    REPEATED = auto()
    """Repeatable; values are never split."""
    LIST = auto()
    """Repeatable or comma-separated."""
    LABELS = auto()
    """Repeatable. Labels may contain commas, so only a single value is split at commas."""
    PAIRS = auto()
    """Repeatable KEY=VALUE."""


@dataclass(frozen=True)
class Option:
    name: str
    """The Python keyword. `flag` derives from it."""
    kind: OptionKind
    metavar: str = ""
    choices: tuple[str, ...] = ()
    value_range: tuple[float, float] = (0, 0)
    field_name: str = ""
    """The field that the option sets, if it differs from `name`."""
    catalog_area: str = "options"
    accepts_auto: bool = False

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def target_field(self) -> str:
        return self.field_name or self.name

    @property
    def is_repeatable(self) -> bool:
        return self.kind in (
            OptionKind.REPEATED,
            OptionKind.LIST,
            OptionKind.LABELS,
            OptionKind.PAIRS,
        )

    def parse_value(self, raw_value: Any) -> Any:
        """Convert a command-line or API `raw_value`; raise `InputError` if it is invalid."""
        if self.accepts_auto and is_auto(raw_value):
            return None
        match self.kind:
            case OptionKind.TEXT:
                # Undecodable bytes in `sys.argv` arrive as lone surrogates.
                return str(raw_value).encode(errors="replace").decode()
            case OptionKind.FLAG:
                return self._parse_flag(raw_value)
            case OptionKind.CHOICE:
                return self._parse_choice(str(raw_value))
            case OptionKind.NUMBER | OptionKind.INTEGER:
                return self._parse_number(raw_value)
            case OptionKind.PAIRS:
                return self._parse_pairs(raw_value)
        items = tuple(map(str, to_list(raw_value)))
        if self.kind is OptionKind.LIST or (self.kind is OptionKind.LABELS and len(items) == 1):
            items = tuple(filter(None, map(str.strip, re.split("[,،]", ",".join(items)))))
        if self.kind is OptionKind.LIST and not items:
            raise self.create_error("options.wrong_form", "", form=self.metavar)
        return items

    def _parse_flag(self, raw_value: Any) -> bool:
        # Reject strings, because bool("no") is True.
        if isinstance(raw_value, Iterable) or raw_value not in (True, False):
            raise self.create_error("options.wrong_form", raw_value, form="True|False")
        return bool(raw_value)

    def _parse_choice(self, text: str) -> str:
        for choice in self.choices:
            if choice == text.strip().lower():
                return choice
        raise self.create_error("options.not_a_choice", text, ids=tuple(map(str, self.choices)))

    def _parse_number(self, raw_value: Any) -> float:
        is_integer = self.kind is OptionKind.INTEGER
        try:
            number = parse_typed_number(str(raw_value), is_integer=is_integer)
        except AmbiguousNumberError:
            raise self.create_error("options.ambiguous_number", raw_value) from None
        except ValueError:
            number = math.nan
        low, high = self.value_range
        if not low <= number <= high:
            key = "options.not_whole" if is_integer else "options.not_a_number"
            raise self.create_error(
                key, raw_value, low=format_exact_number(low), high=format_exact_number(high)
            )
        return int(number) if is_integer else number

    def _parse_pairs(self, raw_value: Any) -> tuple[tuple[str, str], ...]:
        if isinstance(raw_value, Mapping):
            # A key without values becomes a 1-tuple, so that it is rejected below, not dropped.
            raw_value = [
                pair
                for key, values in raw_value.items()
                for pair in [(key, value) for value in to_list(values)] or [(key,)]
            ]
        pairs = []
        for item in to_list(raw_value):
            parts = item.split("=", 1) if isinstance(item, str) else to_list(item)
            if len(parts) != 2:
                raise self.create_error("options.wrong_form", item, form=self.metavar)
            key, value = ("" if part is None else str(part).strip() for part in parts)
            pairs.append((key, value))
        return tuple(pairs)

    def create_error(self, key: str, raw_value: object, **values: object) -> InputError:
        return InputError(Message(key, option=self.flag, text=str(raw_value), **values))


def is_auto(raw_value: object) -> bool:
    return str(raw_value).strip().lower() == AUTO


def to_list(raw_value: Any) -> list[Any]:
    return (
        [raw_value]
        if isinstance(raw_value, str) or not isinstance(raw_value, Iterable)
        else list(raw_value)
    )


def parse_path(text: "str | os.PathLike[str]") -> Path:
    """Return `text` as a path with "~" expanded. Raise `InputError` if it contains a NUL."""
    if "\0" in str(text):
        raise InputError(Message("files.not_a_name", name=str(text).replace("\0", " ")))
    # `Path.expanduser` raises an error for a name such as ~$book.xlsx.
    return Path(os.path.expanduser(text))  # noqa: PTH111


def format_exact_number(number: float) -> str:
    """Return the shortest text that round-trips to `number`."""
    return repr(float(number)).removesuffix(".0")


def format_class_label(label: object) -> str:
    """Return `label` as the readers normalize it: 1.0 becomes "1"."""
    return format_exact_number(label) if isinstance(label, float) else str(label)
