"""Renders a document as a PDF with Typst."""

import json
import re

from evalgui.charts.typesetter import compile_typst
from evalgui.data.resources import get_resource_path
from evalgui.report.document import Document, RenderedPlots
from evalgui.report.writers.template_data import build_template_input

# The bundled fonts cover Latin, Greek, Cyrillic, Arabic, punctuation and mathematical symbols.
_UNBUNDLED_CHARACTER_PATTERN = re.compile("[^\0-\u04ff\u0600-\u06ff\u2000-\u22ff]")


def render_pdf(document: Document, rendered_plots: RenderedPlots) -> bytes:
    template_input = build_template_input(document, rendered_plots)
    # Pass text as JSON, never as Typst source, so that a label such as #set is not executed.
    document_json = json.dumps(template_input.data, ensure_ascii=False)
    return compile_typst(
        get_resource_path("report", "report.typ").read_bytes(),
        {"document": document_json, **template_input.files},
        system_fonts=bool(_UNBUNDLED_CHARACTER_PATTERN.search(document_json)),
    )
