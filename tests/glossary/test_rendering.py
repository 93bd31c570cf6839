"""Rendering of formulas, icons and fonts by Qt."""

import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import ziamath
from PySide6.QtGui import QImage, QPainter, QRawFont
from PySide6.QtSvg import QSvgRenderer

from evalgui.charts.formula import FONT_SIZE_PX, render_formula_svg
from evalgui.data.resources import get_resource_path
from evalgui.text.bidi import has_right_to_left
from evalgui.text.glossary import load_glossary

pytestmark = pytest.mark.usefixtures("qapp")


def render_svg(svg):
    """Return the RGBA pixels of `svg` at its default size, with shape (height, width, 4)."""
    renderer = QSvgRenderer(svg)
    image = QImage(renderer.defaultSize(), QImage.Format.Format_RGBA8888)
    image.fill(0)
    with QPainter(image) as painter:
        renderer.render(painter)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)


def test_every_formula_renders_within_dock_width():
    for entry in load_glossary().values():
        for latex in entry.formulas:
            is_painted = render_svg(render_formula_svg(latex, "#000000"))[..., 3] > 60
            assert not has_right_to_left(latex), entry.id
            assert is_painted.shape[1] < 340 and is_painted.any(axis=0).mean() > 0.5, entry.id


def test_formula_glyphs_and_lines_use_requested_color():
    pixels = render_svg(render_formula_svg(r"\sqrt{\frac{TP}{TP + FN}}", "#ff0000"))
    painted_pixels = pixels[pixels[..., 3] > 60]
    assert len(painted_pixels) > 200 and (painted_pixels[:, :3] == (255, 0, 0)).all()


@pytest.mark.parametrize(
    "template",
    [
        r"\frac{{2 \cdot {}}}{{{} + 1 / 2}} = 0.{}",
        r"\frac{{{} - 7}}{{\sqrt{{\left({}^2 - {}\right) \cdot 19}}}}",
    ],
)
def test_formulas_sharing_cached_layout_render_correct_digits(template):
    def iter_glyph_outlines(svg):
        """Yield the points of each glyph path, relative to its first point."""
        for path in re.findall(r' d="([^"]+)"', svg):
            points = np.array(re.findall(r"-?[\d.]+", path), dtype=float).reshape(-1, 2)
            yield points - points[0]

    for numbers in (123, 456, 789), (908, 172, 635):
        latex = template.format(*numbers)
        actual_svg = render_formula_svg(latex, "#000000").decode()
        expected_svg = ziamath.Latex(latex, size=FONT_SIZE_PX).svg()
        for actual, expected in zip(
            iter_glyph_outlines(actual_svg), iter_glyph_outlines(expected_svg), strict=True
        ):
            np.testing.assert_allclose(actual, expected, atol=0.5)


def test_concurrent_rendering_matches_sequential_rendering():
    formulas = [rf"\frac{{{n}}}{{\sqrt{{7 + {n}}}}}" for n in range(100, 160)]
    with ThreadPoolExecutor(4) as pool:
        concurrent_svgs = list(
            pool.map(lambda latex: render_formula_svg(latex, "#123456"), formulas)
        )
    render_formula_svg.cache_clear()
    assert concurrent_svgs == [render_formula_svg(latex, "#123456") for latex in formulas]
    assert len(set(concurrent_svgs)) == len(formulas)


def test_icons_use_current_color_and_keep_margin():
    # A style sheet cannot recolor the images that it references.
    fixed_color_icons = (
        "app",
        *re.findall(r"/([\w-]+)\.svg", get_resource_path("style.qss").read_text("utf-8")),
    )
    icons = [
        path
        for path in get_resource_path("icons").glob("*.svg")
        if path.stem not in fixed_color_icons
    ]
    assert icons
    for path in icons:
        pixels = render_svg(path.read_bytes().replace(b"currentColor", b"#0000ff"))
        is_painted = pixels[..., 3] > 60
        assert (
            is_painted.shape == (24, 24) and is_painted.sum() == is_painted[1:-1, 1:-1].sum() > 20
        ), path.name
        assert (pixels[is_painted][:, :3] == (0, 0, 255)).all(), path.name


@pytest.mark.parametrize("font_weight", ["Regular", "SemiBold"])
def test_bundled_fonts_cover_all_resource_characters(font_weight):
    fonts = [
        QRawFont(str(path), 12) for path in get_resource_path("fonts").glob(f"*-{font_weight}.ttf")
    ]

    def has_glyph(character):
        return any(font.supportsCharacter(ord(character)) for font in fonts)

    assert has_glyph("ض") and has_glyph("κ") and not has_glyph("中")
    missing = {
        (path.name, character)
        for directory in ("text", "glossary", "learn", "samples")
        for path in get_resource_path(directory).rglob("*.*")
        for character in set(path.read_text("utf-8"))
        if unicodedata.category(character) not in ("Cc", "Cf") and not has_glyph(character)
    }
    assert missing == set()
