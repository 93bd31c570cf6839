"""Unicode bidi controls, which keep numbers and user labels in order inside Arabic text."""

import re

LRI, RLI, FSI, PDI, RLM = "\u2066", "\u2067", "\u2068", "\u2069", "\u200f"
_BIDI_CONTROL_PATTERN = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_RIGHT_TO_LEFT_PATTERN = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def isolate_left_to_right(text: str) -> str:
    return f"{LRI}{text}{PDI}"


def isolate_first_strong(text: str) -> str:
    return f"{FSI}{text}{PDI}"


def strip_bidi_controls(text: str) -> str:
    return _BIDI_CONTROL_PATTERN.sub("", text)


def has_right_to_left(text: str) -> bool:
    return _RIGHT_TO_LEFT_PATTERN.search(text) is not None
