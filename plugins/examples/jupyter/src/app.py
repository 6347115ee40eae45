"""The plugin's exports. componentize-py finds each class by the name of its WIT interface."""

import json
from urllib.parse import quote

from componentize_py_types import Err, Ok, Result
from wit_world import exports
from wit_world.exports.document_source import Contents, Contents_Files, FileSet
from wit_world.exports.manifest import Info, Need
from wit_world.imports import files, text, types
from wit_world.imports.documents import Details, Document, Section, TitleKind

import notebook

NEED = "notebooks"
PREFIX = "notebook://"


class Manifest(exports.Manifest):
    def describe(self) -> Info:
        reason = "To search and read the .ipynb files in it."
        return Info(
            name="jupyter",
            version="2.0.0",
            description="Makes Jupyter notebooks searchable, and readable as Markdown.",
            uri_prefixes=[PREFIX],
            needs=[Need("folder", NEED, reason, required=True, writes=False, suggestion=None)],
            extra=None,
        )


class DocumentSource(exports.DocumentSource):
    def list_contents(self, cursor: str | None) -> Contents:
        return Contents_Files([FileSet(NEED, extensions=["ipynb"], settings_files=[])])

    def parse(self, need: str | None, ids: list[str]) -> list[Result[list[Document], types.Error]]:
        return [_parse_file(path) for path in ids]


def _parse_file(path: str) -> Result[list[Document], types.Error]:
    """Returns its error: one that is raised would end the whole batch."""
    try:
        with files.Folder.open(NEED) as folder:
            decoded = text.decode(folder.read(path), declared="utf-8")
        parsed = notebook.parse(path, decoded.text)
    except Err as error:
        return error
    except notebook.UnreadableError as error:
        return Err(types.Error_Other(str(error)))
    except MemoryError:
        advice = "Clear its outputs, or raise limits.memory."
        return Err(types.Error_TooLarge(f"it does not fit in memory. {advice}"))
    extra = json.dumps({"notice": decoded.notice})
    document = Document(
        uri=PREFIX + quote(path),
        title=parsed.title,
        sections=[Section(one.heading, one.place, one.text) for one in parsed.sections],
        modified_ms=None,
        tags=parsed.tags,
        fields=json.dumps(parsed.fields),
        details=Details(TitleKind.NAME, [], [], [], [], None, 0, False, None, extra=extra),
    )
    return Ok([document])
