"""Removes control characters, which a terminal would execute and the typesetter rejects."""

import re

_CONTROL_PATTERN = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def to_printable(text: str) -> str:
    """Replace each control character except the line feed with a space."""
    return _CONTROL_PATTERN.sub(" ", text)


def to_printable_line(text: str) -> str:
    return to_printable(text).replace("\n", " ")
