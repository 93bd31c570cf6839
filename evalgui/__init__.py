"""Evaluate machine-learning predictions offline, in Arabic and English.

>>> result = evalgui.evaluate("predictions.csv")  # doctest: +SKIP
>>> result.save("report.pdf")  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING

from evalgui.data.version import __version__

if TYPE_CHECKING:
    from evalgui.api import Result, evaluate
    from evalgui.data.message import InputError
    from evalgui.interactive import show

__all__ = ["InputError", "Result", "__version__", "evaluate", "show"]
_MODULE_BY_NAME = {
    "evaluate": "api",
    "Result": "api",
    "show": "interactive",
    "InputError": "data.message",
}


def __getattr__(name: str) -> object:
    # Import lazily, so that the window opens without waiting for the engine's imports.
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_BY_NAME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
