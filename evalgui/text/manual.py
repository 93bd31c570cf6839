"""Converts the manual's Markdown pages to HTML for Qt's rich text engine, in either direction."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from evalgui.data.resources import get_resource_path
from evalgui.text import bidi
from evalgui.text.glossary import isolate_latin_runs

MANUAL_DIRECTORY = get_resource_path().parent
"""Contains the README files and docs/, both in a checkout and in a wheel."""
_MARKDOWN_PARSER = MarkdownIt("commonmark").enable("table")
_TABLE_CELL_PATTERN = re.compile(r"<t[hd]\b.*?</t[hd]>", re.DOTALL)


@dataclass(frozen=True)
class ManualPage:
    title: str
    html: str
    anchors: tuple[str, ...]
    links: tuple[str, ...]
    """The targets of the page's links and images, as written in the source."""


def get_readme_path(language: str) -> Path:
    return MANUAL_DIRECTORY / ("README.ar.md" if language == "ar" else "README.md")


def is_arabic_page(path: Path) -> bool:
    return path.name.endswith(".ar.md")


def read_page_titles(language: str) -> dict[Path, str]:
    """Return the titles of the README and of the pages that it links to, `language` pages first."""
    readme_path = get_readme_path(language)
    # Order the pages by their last link, which is in the README's table of contents.
    index_by_link = {
        link.partition("#")[0]: index for index, link in enumerate(read_page(readme_path).links)
    }
    linked_paths = (
        MANUAL_DIRECTORY / name for name in sorted(index_by_link, key=index_by_link.__getitem__)
    )
    paths = [
        readme_path,
        *(path for path in linked_paths if path.parent.name == "docs" and path.suffix == ".md"),
    ]
    paths.sort(key=lambda path: is_arabic_page(path) != is_arabic_page(readme_path))
    return {path: read_page(path).title for path in paths if path.is_file()}


def read_page(path: Path) -> ManualPage:
    tokens = [
        token
        for token in _MARKDOWN_PARSER.parse(path.read_text("utf-8"))
        if token.type != "html_block"
    ]
    inline_tokens = [child for token in tokens for child in token.children or []]
    links = [
        str(token.attrs.get("href") or token.attrs.get("src") or "") for token in inline_tokens
    ]
    headings = _assign_heading_anchors(tokens)
    if is_arabic_page(path):
        _isolate_left_to_right_text(inline_tokens)
    html = _MARKDOWN_PARSER.renderer.render(tokens, _MARKDOWN_PARSER.options, {})
    html = re.sub(r'<(h\d) id="(.*?)">', r'<\1><a name="\2"></a>', html)
    html = _to_right_to_left(html) if is_arabic_page(path) else html
    html = html.replace("<table>", '<table class="grid" width="100%">')
    # Qt pads a code block only if it is the single cell of a table.
    html = html.replace("<pre>", '<table width="100%"><tr><td class="code"><pre dir="ltr">')
    html = html.replace("\n</code></pre>", "</code></pre></td></tr></table>")
    title = next(iter(headings.values()), path.stem)
    return ManualPage(
        title,
        html,
        tuple(headings),
        tuple(_MARKDOWN_PARSER.normalizeLinkText(link) for link in links if link),
    )


def _assign_heading_anchors(tokens: list[Token]) -> dict[str, str]:
    """Set GitHub-style anchors on the heading tokens, and return the heading texts by anchor."""
    headings: dict[str, str] = {}
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            text = "".join(child.content for child in tokens[index + 1].children or [])
            anchor = re.sub(r"[^\w\- \u064b-\u0652]", "", text.lower()).replace(" ", "-")
            token.attrSet("id", anchor)
            headings.setdefault(anchor, text)
    return headings


def _isolate_left_to_right_text(inline_tokens: list[Token]) -> None:
    for token in inline_tokens:
        if token.type == "text":
            token.content = isolate_latin_runs(token.content, "ar")
        elif token.type == "code_inline":
            token.content = bidi.isolate_left_to_right(token.content)


def _to_right_to_left(html: str) -> str:
    """Set the direction of each block element and reverse table columns, since Qt does neither."""

    def reverse_cells(row_match: re.Match[str]) -> str:
        return f"<tr>{''.join(reversed(_TABLE_CELL_PATTERN.findall(row_match[0])))}</tr>"

    html = re.sub(r"<tr>.*?</tr>", reverse_cells, html, flags=re.DOTALL)
    html = re.sub(r"<(t[hd])\b[^>]*>(.*?)</\1>", r"<\1><div>\2</div></\1>", html, flags=re.DOTALL)
    return re.sub(r"<(p|h\d|li|ul|ol|div)>", r'<\1 dir="rtl">', html)
