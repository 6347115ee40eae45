"""The plugin's exports. componentize-py finds each class by the name of its WIT interface."""

# The component holds only what is imported while it is built, and Python loads codecs on first use.
import encodings.utf_8_sig  # noqa: F401
import json

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports import manifest, note_source, resources, watcher
from wit_world.imports import files, types

import uris
from folder import NEED, open_folder, read_notebook
from index import open_index
from search import Found, Search
from tools import Tools, iso_time

__all__ = ["Manifest", "NoteSource", "Resources", "Tools", "Watcher"]

MARKDOWN = "text/markdown"
PAGE_ITEMS = 200


class Manifest(exports.Manifest):
    def describe(self) -> manifest.Info:
        need = manifest.Need(
            kind="folder",
            name=NEED,
            reason="To search and read the .ipynb files in it.",
            required=True,
            writes=False,
            suggestion=None,
        )
        return manifest.Info(
            name="jupyter",
            version="1.0.0",
            description="Searches Jupyter notebooks and reads them as Markdown.",
            uri_prefixes=[uris.to_uri("")],
            needs=[need],
            extra=None,
        )


class Resources(exports.Resources):
    def list_resources(self, cursor: str | None) -> resources.Page:
        if cursor is not None and not (cursor.isdecimal() and len(cursor) < 10):
            raise Err(types.Error_InvalidArgument("the cursor is unknown. List again without it."))
        offset = int(cursor or 0)
        found = Search(open_folder()).page(PAGE_ITEMS + 1, offset)
        following = str(offset + PAGE_ITEMS) if len(found) > PAGE_ITEMS else None
        return resources.Page([_link(item) for item in found[:PAGE_ITEMS]], following)

    def list_templates(self) -> list[types.Link]:
        description = "A Jupyter notebook as Markdown. The id is its path in the folder."
        label = types.Label("notebook", "Jupyter notebook", description, extra=None)
        return [types.Link(uris.to_uri("") + "{id}", label, MARKDOWN)]

    def read_resource(self, uri: str) -> list[types.Document]:
        notebook = read_notebook(open_folder(), uris.to_path(uri))
        return [types.Document(uri, MARKDOWN, types.Body_Text(notebook.markdown), extra=None)]


class NoteSource(exports.NoteSource):
    def search(
        self, query: str, limit: int, modified_after_ms: int | None
    ) -> list[note_source.Hit]:
        search = Search(open_folder(), query, modified_after_ms)
        return [
            note_source.Hit(uris.to_uri(hit.path), hit.title, search.snippet(hit), hit.modified_ms)
            for hit in search.page(limit)
        ]


class Watcher(exports.Watcher):
    def changed(self, need: str, first: bool, changes: list[files.Change]) -> watcher.Effects:
        notebooks = [change for change in changes if uris.is_notebook(change.path)]
        if first or notebooks:
            # Indexing now spares the next search the wait.
            open_index(open_folder())
        return watcher.Effects(
            updated_uris=[uris.to_uri(change.path) for change in notebooks],
            list_changed=any(change.kind != files.ChangeKind.MODIFIED for change in notebooks),
        )


def _link(found: Found) -> types.Link:
    extra = json.dumps({"annotations": {"lastModified": iso_time(found.modified_ms)}})
    label = types.Label(found.path, found.title, description=None, extra=extra)
    return types.Link(uris.to_uri(found.path), label, MARKDOWN)
