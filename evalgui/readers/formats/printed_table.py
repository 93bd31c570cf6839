"""Normalizes tables that NumPy or Weka printed as text, preserving the line numbers."""

import re
from collections.abc import Callable

_NUMPY_MATRIX_PATTERN = re.compile(r"\[(\[[0-9 ]+\]\s*){2,}\]\s*")
_WEKA_HEADER_PATTERN = re.compile(r"(?m)^ *inst# +actual +predicted +error +prediction\s*$")


def _strip_brackets(text: bytes) -> bytes:
    return text.translate(None, b"[]")


def _strip_weka_error_column(text: bytes) -> bytes:
    """Remove the banners and the `error` column, which Weka leaves blank if a row is correct."""
    text = re.sub(rb"(?m)^===.*===", b"", text).replace(b" + ", b" ")
    return re.sub(rb" error +prediction", b" prediction", text)


def find_printout_normalizer(head: str) -> Callable[[bytes], bytes] | None:
    """Return the function that normalizes a text starting with `head`; None if it needs none."""
    if _NUMPY_MATRIX_PATTERN.fullmatch(head):
        return _strip_brackets
    return _strip_weka_error_column if _WEKA_HEADER_PATTERN.search(head) else None
