"""Finds headings and plain text in the Markdown and HTML that notebooks hold."""

import re
from html.parser import HTMLParser

from markdown_it import MarkdownIt

HTML_CHARS = 200_000

_MARKDOWN = MarkdownIt()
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


def first_heading(markdown: str) -> str:
    """The first heading without its marks, whether it is written in Markdown or HTML, or ""."""
    return _Reader(_MARKDOWN.render(markdown)).heading if _HEADING_SIGN.search(markdown) else ""


def html_text(html: str) -> str:
    text = "".join(_Reader(html[:HTML_CHARS]).text)
    if len(html) > HTML_CHARS:
        text += "\n[the rest of the HTML is left out]"
    lines = (" ".join(line.split()) for line in text.split("\n"))
    return "\n".join(line for line in lines if line)
