"""Reads an nbformat 3 or 4 file as a title, Markdown and the text to search."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Literal

from markup import first_heading, html_text

OUTPUT_CHARS = 4000
TITLE_CHARS = 200
MAX_DEPTH = 200
# A title stands near the top, often below a badge or a licence.
_TITLE_CELLS = 5
_TITLE_CELL_CHARS = 3000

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
class Notebook:
    title: str
    markdown: str
    text: str


@dataclass
class _Block:
    kind: Literal["prose", "fenced", "omitted"]
    text: str
    language: str = ""


def parse(path: str, data: bytes) -> Notebook:
    document = _load(data)
    metadata = _object(document.get("metadata"))
    language = _text(
        _object(metadata.get("language_info")).get("name")
        or _object(metadata.get("kernelspec")).get("language")
    )
    old = document["nbformat"] == 3
    sheets = _objects(document.get("worksheets")) if old else [document]
    blocks = [
        block
        for sheet in sheets
        for cell in _objects(sheet.get("cells"))
        for block in _cell(cell, language, old)
        if block.text.strip()
    ]
    return Notebook(
        title=_encodable(_title(path, metadata, blocks)),
        markdown=_encodable("\n\n".join(map(_render, blocks)) + "\n"),
        text=_encodable("\n".join(block.text for block in blocks if block.kind != "omitted")),
    )


def _load(data: bytes) -> _Object:
    # In a component, deep recursion in the JSON parser is a trap, which nothing can catch.
    if _depth(data) > MAX_DEPTH:
        raise UnreadableError(f"its JSON is over {MAX_DEPTH} levels deep. Clear its outputs.")
    try:
        document = _object(json.loads(data.decode("utf-8-sig", "replace"), strict=False))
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


def _title(path: str, metadata: _Object, blocks: list[_Block]) -> str:
    prose = [block.text for block in blocks if block.kind == "prose"][:_TITLE_CELLS]
    headings = (first_heading(text[:_TITLE_CELL_CHARS]) for text in prose)
    title = (
        _text(metadata.get("title")).strip()
        or next(filter(None, headings), "")
        or path.rpartition("/")[2].rpartition(".")[0]
    )
    return " ".join(title.split())[:TITLE_CHARS]


def _cell(cell: _Object, language: str, old: bool) -> Iterator[_Block]:
    source = _text(cell.get("source", cell.get("input")), old)
    match cell.get("cell_type"):
        case "markdown" | "html":
            yield _prose(source)
        case "heading" if source.strip():
            level = cell.get("level")
            marks = "#" * (min(max(level, 1), 6) if isinstance(level, int) else 1)
            yield _prose(f"{marks} {' '.join(source.split())}")
        case "code":
            yield _Block("fenced", source, _text(cell.get("language")) or language)
            for output in _objects(cell.get("outputs")):
                yield from _output(output, old)
        case _:
            yield _Block("fenced", source)


def _output(output: _Object, old: bool) -> Iterator[_Block]:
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


def _bundle(forms: _Object, old: bool) -> Iterator[_Block]:
    """The most readable of an output's forms, and a mention of what text cannot show."""
    plain = _text(forms.get("text/plain"), old).strip("\n")
    image = next((kind for kind in forms if kind.startswith("image/")), None)
    if "text/markdown" in forms:
        yield _prose(_text(forms["text/markdown"], old))
    elif plain and not _BARE_OBJECT.fullmatch(plain):
        yield _printed(plain)
    elif "text/latex" in forms:
        yield _printed(_text(forms["text/latex"], old))
    elif "text/html" in forms:
        yield _printed(html_text(_text(forms["text/html"], old)))
    elif "application/json" in forms:
        value = forms["application/json"]
        yield _printed(_text(value, old) if old else json.dumps(value, ensure_ascii=False))
    elif not image:
        yield _printed(plain)
    if image:
        yield _Block("omitted", f"*[{image} output]*")


def _prose(markdown: str) -> _Block:
    return _Block("prose", _INLINE_DATA.sub(r"\1…", markdown))


def _printed(text: str) -> _Block:
    if "\r" in text:
        # A progress bar redraws its line; only the last drawing was ever meant to be seen.
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    if len(text) > OUTPUT_CHARS:
        # Results tend to come last, so keep both ends.
        half = OUTPUT_CHARS // 2
        text = f"{text[:half]}\n[{len(text) - OUTPUT_CHARS} characters left out]\n{text[-half:]}"
    return _Block("fenced", _TERMINAL_CODE.sub("", text), "output")


def _render(block: _Block) -> str:
    text = block.text.strip("\n")
    if block.kind != "fenced":
        return text
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("```+", text))])
    language = re.sub(r"[^\w+#.-]", "", block.language)
    return f"{fence}{language}\n{text}\n{fence}"


def _text(value: object, old: bool = False) -> str:
    """A multiline string, which may be stored as a list of lines."""
    if not isinstance(value, list):
        return value if isinstance(value, str) else ""
    lines = [line for line in value if isinstance(line, str)]
    # Early writers of version 3 dropped the line ends.
    ends_dropped = old and lines and not lines[0].endswith(("\n", "\r"))
    return ("\n" if ends_dropped else "").join(lines)


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no WIT string can hold."""
    return text.encode("utf-8", "replace").decode()


def _object(value: object) -> _Object:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[_Object]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
