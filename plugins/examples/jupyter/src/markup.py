"""Finds headings and plain text in the Markdown and HTML that notebooks hold."""

import re
from html.parser import HTMLParser
from itertools import pairwise

from markdown_it import MarkdownIt

PARSED_CHARS = 200_000

_BLOCKS = MarkdownIt().disable("inline")
_INLINE = MarkdownIt()
# Parsing is slow in a component, and a cell with none of these cannot hold a heading.
_HEADING_SIGN = re.compile(r"#|<[hH]\d|[=-]\s*$", re.MULTILINE)
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BREAKS = {"br", "div", "li", "p", "tr", *_HEADINGS}
_UNSEEN = {"script", "style"}


class _Reader(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.text: list[str] = []
        self.heading = ""
        self._heading_start: int | None = None
        self._unseen = False
        self.feed(html)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen = tag in _UNSEEN
        if tag in _BREAKS:
            self.text.append("\n")
        elif tag in {"td", "th"}:
            self.text.append(" ")
        if tag in _HEADINGS:
            self._heading_start = len(self.text)

    def handle_endtag(self, tag: str) -> None:
        self._unseen = False
        if tag in _HEADINGS and self._heading_start is not None and not self.heading:
            self.heading = " ".join("".join(self.text[self._heading_start :]).split())

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.text.append(data.replace("\n", " "))


def split_at_headings(markdown: str) -> list[tuple[str, str]]:
    """Runs of the text, each with the Markdown or HTML heading that it starts with, or ""."""
    headings = {0: ""}
    tokens = _BLOCKS.parse(markdown[:PARSED_CHARS]) if _HEADING_SIGN.search(markdown) else []
    for before, token in zip([None, *tokens], tokens, strict=False):
        html = token.content if token.type in {"html_block", "inline"} else ""
        if before and before.type == "heading_open":
            html = f"<h1>{_INLINE.renderInline(html)}</h1>"
        elif token.type == "inline" and "<h" in html.lower():
            html = _INLINE.renderInline(html)
        if token.map and "<" in html and (heading := _Reader(html).heading):
            headings[token.map[0]] = heading
    lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", markdown)
    runs = pairwise([*headings, len(lines)])
    return [(headings[start], "".join(lines[start:end])) for start, end in runs]


def html_text(html: str) -> str:
    lines = "".join(_Reader(html[:PARSED_CHARS]).text).split("\n")
    text = "\n".join(" ".join(line.split()) for line in lines if line.strip())
    is_cut = text and len(html) > PARSED_CHARS
    return f"{text}\n[the rest of the HTML is left out]" if is_cut else text
