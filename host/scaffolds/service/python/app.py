"""A notedock source for a service. It only says what has changed: the host does the rest."""

import json
from typing import Any
from urllib.parse import quote

from componentize_py_types import Err, Result
from wit_world import exports
from wit_world.exports.change_feed import Change, Step
from wit_world.exports.document_source import Contents, Contents_Items, Item, Page
from wit_world.exports.manifest import Info, Need
from wit_world.imports import settings, web
from wit_world.imports.documents import Document, Section
from wit_world.imports.types import Error, Error_Denied, Error_Other, Error_Unsupported

PREFIX = "page://plugin-name/"


def changes_since(cursor: str | None) -> Any:
    """If the host refuses the request, `send` raises an error that says why."""
    origins = settings.origins("api")
    if not origins:
        raise Err(Error_Denied("no origin is granted"))
    url = f"{origins[0]}/changes?since={quote(cursor or '', safe='')}"
    response = web.send(web.Request("GET", url, [("accept", "application/json")], b""))
    if response.status != 200:
        raise Err(Error_Other(f"the service answered with status {response.status}"))
    return json.loads(response.body)


def change(page: Any) -> Change:
    documents = []
    if "text" in page:
        uri, sections = PREFIX + quote(page["id"], safe=""), [Section(None, None, page["text"])]
        documents.append(Document(uri, page["title"], sections, None, [], None, None))
    return Change(page["id"], page["version"], documents)


# componentize-py finds each class by the name of its WIT interface.
class Manifest(exports.Manifest):
    def describe(self) -> Info:
        return Info(
            name="plugin-name",
            version="0.1.0",
            description="Makes a service's pages searchable.",
            uri_prefixes=[PREFIX],
            needs=[
                Need("http", "api", "Reads the pages from it.", True, False, None),
                Need("credential", "token", "Signs in to the service.", False, False, None),
            ],
            extra=None,
        )


class ChangeFeed(exports.ChangeFeed):
    def read_changes(self, cursor: str | None) -> Step:
        found = changes_since(cursor)
        changes = [change(page) for page in found["pages"]]
        return Step(changes, found["cursor"], None if found["more"] else 60, lists_all=False)


class DocumentSource(exports.DocumentSource):
    """The host uses this only after a new credential, to drop the pages that it cannot reach."""

    def list_contents(self, cursor: str | None) -> Contents:
        found = changes_since(cursor)
        items = [Item(page["id"], page["version"]) for page in found["pages"] if "text" in page]
        return Contents_Items(Page(items, found["cursor"] if found["more"] else None, None))

    def parse(self, need: str | None, ids: list[str]) -> list[Result[list[Document], Error]]:
        return [Err(Error_Unsupported("this service cannot give a single page")) for _ in ids]
