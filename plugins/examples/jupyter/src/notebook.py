"""Reads an nbformat 3 or 4 file as a title, tags, fields and sections of Markdown."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from markup import html_text, split_at_headings

OUTPUT_CHARS = 4000
TITLE_CHARS = 200
MAX_DEPTH = 200
# A title stands near the top, often below a badge or a licence.
_TITLE_CELLS = 5

_READABLE_TYPES = {"text/markdown", "text/plain", "text/latex", "text/html", "application/json"}
_VERSION_3_TYPES = {
    "text": "text/plain",
    "html": "text/html",
    "latex": "text/latex",
    "json": "application/json",
    "javascript": "application/javascript",
    "pdf": "application/pdf",
    "png": "image/png",
    "jpeg": "image/jpeg",
    "svg": "image/svg+xml",
}
_NESTING = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}
_NOT_STRUCTURE = bytes(byte for byte in range(256) if byte not in b'"[]{}')
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x1b]")
_INLINE_DATA = re.compile(r"(data:[\w/+.-]+;base64,)[\w+/=]+")
# What Python prints for an object that has only a rich form.
_BARE_OBJECT = re.compile(r"<(?:Figure size .*|[\w.]+(?: object)?(?: at 0x\w+)?)>")

_Object = dict[str, Any]


class UnreadableError(Exception):
    """The file is no notebook that can be read. The message says why and what to do."""


@dataclass
class Section:
    heading: str | None
    place: str
    text: str


@dataclass
class Notebook:
    title: str
    sections: list[Section]
    tags: list[str]
    fields: _Object


def parse(path: str, data: str) -> Notebook:
    document = _load(data)
    old = document["nbformat"] == 3
    sheets = _objects(document.get("worksheets")) if old else [document]
    cells = [cell for sheet in sheets for cell in _objects(sheet.get("cells"))]
    metadata = _object(document.get("metadata"))
    kernel = _object(metadata.get("kernelspec"))
    language = _text(_object(metadata.get("language_info")).get("name") or kernel.get("language"))
    language = language or next((_text(one["language"]) for one in cells if "language" in one), "")
    sections, top_heading = _sections(cells, language, old)
    file_name = path.rpartition("/")[2].rpartition(".")[0]
    title = _text(metadata.get("title")).strip() or top_heading or file_name
    tag_lists = (_object(owner.get("metadata")).get("tags") for owner in [document, *cells])
    tags = {_text(tag) for tags in tag_lists if isinstance(tags, list) for tag in tags} - {""}
    fields = {
        "language": language,
        "kernel": _text(kernel.get("name")),
        "authors": [_text(author.get("name")) for author in _objects(metadata.get("authors"))],
        "nbformat": document["nbformat"],
    }
    fields = {name: value for name, value in fields.items() if value}
    return Notebook(" ".join(title.split())[:TITLE_CHARS], sections, sorted(tags), fields)


def _load(data: str) -> _Object:
    # In a component, deep recursion in the JSON parser is a trap, which nothing can catch.
    if _depth(data.encode()) > MAX_DEPTH:
        raise UnreadableError(f"its JSON is over {MAX_DEPTH} levels deep. Clear its outputs.")
    try:
        document = _object(json.loads(data, strict=False))
    except ValueError as error:
        raise UnreadableError(
            f"it is not valid JSON ({error}). Repair it, or restore an earlier copy."
        ) from error
    version = document.get("nbformat")
    if not isinstance(version, int):
        raise UnreadableError("it has no nbformat version. Save it again from Jupyter.")
    if version not in (3, 4):
        raise UnreadableError(
            f"it is nbformat {version}, and only 3 and 4 are read. "
            "Convert it with `jupyter nbconvert --to notebook`."
        )
    if version == 4 and not isinstance(document.get("cells"), list):
        raise UnreadableError("it has no list of cells. Repair it, or restore an earlier copy.")
    return document


def _depth(data: bytes) -> int:
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    structure = unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    brackets = b"".join(structure.split(b'"')[::2])
    return max(accumulate(map(_NESTING.__getitem__, brackets)), default=0)


def _sections(cells: list[_Object], language: str, old: bool) -> tuple[list[Section], str | None]:
    """A section for each cell and each heading in one, and the heading that can be the title."""
    sections: list[Section] = []
    heading = top_heading = None
    prose_cells = 0
    for number, cell in enumerate(cells, 1):
        blocks = [block.strip("\n") for block in _cell(cell, language, old) if block.strip()]
        if not blocks:
            continue
        if sections:
            sections[-1].text += "\n"
        markdown = "\n\n".join(blocks) + "\n"
        is_prose = cell.get("cell_type") not in ("code", "raw")
        prose_cells += is_prose
        # Parsing is slow, and in a code cell only a Markdown output can hold a heading.
        has_prose = is_prose or not all(block.startswith(("```", "*[")) for block in blocks)
        for own, text in split_at_headings(markdown) if has_prose else [("", markdown)]:
            heading = own or heading
            sections.append(Section(heading, f"cell {number}", text))
            if prose_cells <= _TITLE_CELLS:
                top_heading = top_heading or heading
    return sections, top_heading


def _cell(cell: _Object, language: str, old: bool) -> Iterator[str]:
    source = _text(cell.get("source", cell.get("input")), old)
    match cell.get("cell_type"):
        case "markdown" | "html":
            yield _prose(source)
        case "heading" if source.strip():
            level = cell.get("level")
            marks = "#" * (min(max(level, 1), 6) if isinstance(level, int) else 1)
            yield _prose(f"{marks} {' '.join(source.split())}")
        case "code":
            yield _fenced(source, _text(cell.get("language")) or language)
            for output in _objects(cell.get("outputs")):
                yield from _output(output, old)
        case _:
            yield _fenced(source, "")


def _output(output: _Object, old: bool) -> Iterator[str]:
    match output.get("output_type"):
        case "stream":
            yield _printed(_text(output.get("text"), old))
        case "error" | "pyerr":
            yield _printed(f"{_text(output.get('ename'))}: {_text(output.get('evalue'))}")
        case _ if old:
            named = {_VERSION_3_TYPES.get(key, key): value for key, value in output.items()}
            yield from _bundle({key: value for key, value in named.items() if "/" in key}, old)
        case _:
            yield from _bundle(_object(output.get("data")), old)


def _bundle(forms: _Object, old: bool) -> Iterator[str]:
    """The most readable of an output's forms, and a mention of what text cannot show."""
    plain = _text(forms.get("text/plain"), old).strip("\n")
    unshown = [kind for kind in forms if kind not in _READABLE_TYPES]
    if "text/markdown" in forms:
        yield _prose(_text(forms["text/markdown"], old))
    elif plain and not _BARE_OBJECT.fullmatch(plain):
        yield _printed(plain)
    elif "text/latex" in forms:
        yield _printed(_text(forms["text/latex"], old))
    elif html := html_text(_text(forms.get("text/html"), old)):
        yield _printed(html)
    elif "application/json" in forms:
        value = forms["application/json"]
        yield _printed(_text(value if old else json.dumps(value, ensure_ascii=False), old))
    elif not unshown and "text/html" in forms:
        # A script, a frame or a video, with no text.
        unshown = ["text/html"]
    elif not unshown:
        yield _printed(plain)
    # Further image types are the same picture again.
    repeats = [kind for kind in unshown if kind.startswith("image/")][1:]
    yield from (f"*[{_text(kind)} output]*" for kind in unshown if kind not in repeats)


def _prose(markdown: str) -> str:
    return _INLINE_DATA.sub(r"\1…", markdown)


def _printed(text: str) -> str:
    if "\r" in text:
        # A progress bar redraws its line; only the last drawing was ever meant to be seen.
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    if len(text) > OUTPUT_CHARS:
        # Results tend to come last, so keep both ends.
        half = OUTPUT_CHARS // 2
        text = f"{text[:half]}\n[{len(text) - OUTPUT_CHARS} characters left out]\n{text[-half:]}"
    return _fenced(_TERMINAL_CODE.sub("", text), "output")


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("```+", text))])
    lines = [fence + re.sub(r"[^\w+#.-]", "", language), text.strip("\n"), fence]
    return "\n".join(lines) if text.strip() else ""


def _text(value: object, old: bool = False) -> str:
    """A multiline string, which may be stored as a list of lines."""
    lines = [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]
    # Early writers of version 3 dropped the line ends.
    ends_dropped = old and lines and not lines[0].endswith(("\n", "\r"))
    # JSON can spell half of a surrogate pair, which no WIT string can hold.
    return ("\n" if ends_dropped else "").join(lines).encode("utf-8", "replace").decode()


def _object(value: object) -> _Object:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[_Object]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
