"""Runs typst to compile PDF reports and to convert plots to SVG or PNG. Does not use Qt."""

import json
import re
from base64 import b64decode
from collections.abc import Mapping
from typing import Literal

from evalgui.data.resources import get_resource_path

PRINT_DPI = 400
_CHUNK_BYTES = 1 << 15
_NESTED_SVG_PATTERN = re.compile(rb'href="data:image/svg\+xml;base64,([^"]+)"')
_SINGLE_IMAGE_SOURCE = b"""
#set page(width: auto, height: auto, margin: 0pt)
#image(bytes(json(bytes(sys.inputs.plot))), format: "pdf")
"""


def _encode_bytes_as_json(content: bytes) -> str:
    """Return `content` as a JSON list, encoded in chunks so that the GUI thread can get the GIL."""
    chunks = (
        content[start : start + _CHUNK_BYTES] for start in range(0, len(content), _CHUNK_BYTES)
    )
    return f"[{','.join(json.dumps(list(chunk))[1:-1] for chunk in chunks)}]"


def compile_typst(
    source: bytes,
    inputs: Mapping[str, str | bytes],
    output_format: Literal["pdf", "svg", "png"] = "pdf",
    *,
    system_fonts: bool = False,
    dpi: int = PRINT_DPI,
) -> bytes:
    """Compile `source` in memory. `inputs` become `sys.inputs`, with bytes as JSON lists."""
    import typst

    sys_inputs = {
        name: value if isinstance(value, str) else _encode_bytes_as_json(value)
        for name, value in inputs.items()
    }
    fonts = typst.Fonts(system_fonts, False, [str(get_resource_path("fonts"))])
    output = typst.compile(
        source, sys_inputs=sys_inputs, font_paths=fonts, format=output_format, ppi=dpi
    )
    assert isinstance(output, bytes)
    return output


def convert_pdf(
    pdf: bytes, output_format: Literal["pdf", "svg", "png"], dpi: int = PRINT_DPI
) -> bytes:
    """Convert a one-page `pdf`. Glyphs become outlines, so an SVG needs no font."""
    if output_format == "pdf":
        return pdf
    image = compile_typst(_SINGLE_IMAGE_SOURCE, {"plot": pdf}, output_format, dpi=dpi)
    # typst embeds the plot in a second SVG, which is a third larger and which editors cannot open.
    nested_match = _NESTED_SVG_PATTERN.search(image) if output_format == "svg" else None
    return b64decode(nested_match[1]) if nested_match else image
