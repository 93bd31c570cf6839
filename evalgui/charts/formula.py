"""Renders LaTeX as SVG. Does not use Qt, so worker threads and the HTML report can call it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from threading import Lock
from typing import Any

FONT_SIZE_PX = 16
"""The font size in the pixels of the SVG."""
# ziamath stores its configuration and the read position of its font in module state.
_ZIAMATH_LOCK = Lock()
_ARITHMETIC_PATTERN = re.compile(r"(?:[-+=/.(){} 0-9]|\^2|\\(?:frac|sqrt|cdot|left|right))+")
_DIGIT_PATTERN = re.compile(r"(?<!\^)[0-9]")


def _create_layout(latex: str, color: str) -> Any:
    import ziamath

    # QSvgRenderer draws the <symbol> glyphs of SVG 2 far too small.
    ziamath.config.svg2 = False
    ziamath.config.precision = 2
    return ziamath.Latex(latex, size=FONT_SIZE_PX, color=color)


def _iter_zero_nodes(node: Any) -> Iterator[Any]:
    if getattr(node, "char", None) == "0":
        yield node
    for child in getattr(node, "nodes", ()):
        yield from _iter_zero_nodes(child)


@lru_cache(maxsize=64)
def _get_template_layout(template: str, color: str) -> tuple[Any, list[Any]]:
    """Return the layout of `template`, a formula whose digits are all 0, and its digit nodes."""
    layout = _create_layout(template, color)
    return layout, list(_iter_zero_nodes(layout.node))


def _fill_template_layout(latex: str, color: str) -> Any:
    """Return a cached layout with the digits of `latex` substituted in place.

    All digits have the same width, so the formulas of a threshold drag can share one expensive
    layout.
    """
    layout, digit_nodes = _get_template_layout(_DIGIT_PATTERN.sub("0", latex), color)
    for node, digit in zip(digit_nodes, _DIGIT_PATTERN.findall(latex), strict=True):
        node.glyph = layout.font.glyph(digit)
    return layout


@lru_cache(maxsize=512)
def render_formula_svg(latex: str, color: str) -> bytes:
    """Return `latex` as an SVG with outlined glyphs. Supports Latin and Greek symbols only."""
    with _ZIAMATH_LOCK:
        get_layout = (
            _fill_template_layout if _ARITHMETIC_PATTERN.fullmatch(latex) else _create_layout
        )
        svg: str = get_layout(latex, color).svg()
    return svg.encode()
