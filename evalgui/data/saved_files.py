"""Recognizes the file names of saved evaluations."""

from pathlib import Path

SAVED_SUFFIX = ".evalgui"


def has_saved_suffix(source: object) -> bool:
    return isinstance(source, str | Path) and Path(source).suffix.lower() == SAVED_SUFFIX
