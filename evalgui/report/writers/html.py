"""Renders a document as a self-contained HTML page or as a fragment for a notebook."""

from base64 import b64encode
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from evalgui.charts.typesetter import convert_pdf
from evalgui.data.progress import report_progress
from evalgui.data.resources import get_resource_path
from evalgui.report.document import Document, RenderedPlots
from evalgui.report.writers.template_data import build_template_input

_SVG_BUDGET_BYTES = 720_000
"""Divided equally among the images. A larger plot, such as a scatter plot, is embedded as PNG."""
_SCREEN_DPI = 192
_FONT_FILE_BY_WEIGHT = {400: "IBMPlexSansArabic-Regular.ttf", 600: "IBMPlexSansArabic-SemiBold.ttf"}


@cache
def _load_template() -> Template:
    return Environment(
        loader=FileSystemLoader(get_resource_path("report")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    ).get_template("report.html")


def _to_data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def render_html_page(document: Document, rendered_plots: RenderedPlots) -> str:
    template_input = build_template_input(document, rendered_plots)
    image_uris: dict[str, str] = {}
    for name, content in template_input.files.items():
        report_progress(len(image_uris) / len(template_input.files))
        svg = convert_pdf(content, "svg") if name.endswith(".pdf") else content
        if len(svg) > _SVG_BUDGET_BYTES / len(template_input.files) and name.endswith(".pdf"):
            image_uris[name] = _to_data_uri(convert_pdf(content, "png", _SCREEN_DPI), "image/png")
        else:
            image_uris[name] = _to_data_uri(svg, "image/svg+xml")
    font_uris = {
        weight: _to_data_uri(get_resource_path("fonts", name).read_bytes(), "font/ttf")
        for weight, name in _FONT_FILE_BY_WEIGHT.items()
    }
    return _load_template().render(
        doc=template_input.data, image_uris=image_uris, fonts=font_uris, page=True
    )


def render_html_fragment(document: Document) -> str:
    """Return the tables and text without plots, in the colors of the enclosing page."""
    template_input = build_template_input(document, {})
    image_uris = {
        name: _to_data_uri(svg, "image/svg+xml") for name, svg in template_input.files.items()
    }
    return _load_template().render(
        doc=template_input.data, image_uris=image_uris, fonts={}, page=False
    )
