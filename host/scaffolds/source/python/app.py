"""A notedock source. It only parses: the host walks the folder, indexes and searches."""

import json
import re
from pathlib import PurePosixPath
from urllib.parse import quote

from componentize_py_types import Err, Ok, Result
from wit_world import exports
from wit_world.exports.document_source import Contents, Contents_Files, FileSet
from wit_world.exports.manifest import Info, Need
from wit_world.imports.documents import Details, Document, Section, TitleKind
from wit_world.imports.files import Folder
from wit_world.imports.text import decode
from wit_world.imports.types import Error

NEED = "texts"
PREFIX = "text://plugin-name/"


def parse_file(path: str) -> Result[list[Document], Error]:
    """An error skips this file alone, if it is returned and not raised. The host names the file."""
    try:
        with Folder.open(NEED) as folder:
            decoded = decode(folder.read(path), declared=None)
    except Err as error:
        return error
    text = decoded.text.replace("\r\n", "\n")
    sections = [
        Section(heading=None, place=f"paragraph {number}", text=paragraph)
        for number, paragraph in enumerate(re.findall(r"(?s).*?\n\n|.+", text), 1)
    ]
    uri, title = PREFIX + quote(path), PurePosixPath(path).stem
    # If the encoding was guessed, replies that show this document say so.
    extra = json.dumps({"notice": decoded.notice})
    details = Details(TitleKind.NAME, [], [], [], [], None, 0, False, None, extra=extra)
    return Ok([Document(uri, title, sections, None, tags=[], fields=None, details=details)])


# componentize-py finds each class by the name of its WIT interface.
class Manifest(exports.Manifest):
    def describe(self) -> Info:
        reason = "Reads the .txt files in it."
        return Info(
            name="plugin-name",
            version="0.1.0",
            description="Makes text files searchable.",
            uri_prefixes=[PREFIX],
            needs=[Need("folder", NEED, reason, required=True, writes=False, suggestion=None)],
            extra=None,
        )


class DocumentSource(exports.DocumentSource):
    def list_contents(self, cursor: str | None) -> Contents:
        return Contents_Files([FileSet(NEED, extensions=["txt"], settings_files=[])])

    def parse(self, need: str | None, ids: list[str]) -> list[Result[list[Document], Error]]:
        return [parse_file(path) for path in ids]
