"""The tools, which give the same as the resources, for clients that cannot read those."""

import json
import time
from datetime import UTC, datetime, timedelta
from typing import Any

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports.tools import Output, Tool
from wit_world.imports import settings, types

import uris
from folder import open_folder, read_notebook
from search import Search

PAGE_CHARS = 16_000
_DAY_MS = 86_400_000
_OFFSET = {"type": "integer", "minimum": 0, "maximum": 2**31, "default": 0}


class Tools(exports.Tools):
    def list_tools(self) -> list[Tool]:
        return [
            _tool(
                "search_notebooks",
                "Searches Jupyter notebooks' prose, code and outputs, best first. "
                "With no query, lists them, newest first.",
                query={"type": "string", "description": "Words or a question, in any language."},
                days={
                    "type": "integer",
                    "minimum": 1,
                    "maximum": 36_500,
                    "description": "Only notebooks changed in the last so many days.",
                },
                limit={"type": "integer", "minimum": 1, "maximum": 50, "default": 10},
                offset={**_OFFSET, "description": "How many hits to skip."},
            ),
            _tool(
                "read_notebook",
                "Reads a Jupyter notebook as Markdown. A long one comes in pages.",
                "id",
                id={"type": "string", "description": "A hit's id or URI."},
                offset={**_OFFSET, "description": "The nextOffset of the page before."},
            ),
        ]

    def call_tool(self, name: str, arguments: str) -> Output:
        # The schemas let 10.0 pass as an integer, and have no other numbers.
        given = json.loads(arguments, parse_float=lambda number: int(float(number)))
        match name:
            case "search_notebooks":
                result = _search(**given)
            case "read_notebook":
                result = _read(**given)
            case _:
                raise Err(types.Error_NotFound(f"there is no tool {name}."))
        return Output(content=[], structured=json.dumps(result, ensure_ascii=False), extra=None)


def iso_time(ms: int) -> str:
    moment = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=ms)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _tool(name: str, description: str, *required: str, **properties: dict[str, Any]) -> Tool:
    schema = {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }
    label = types.Label(name, title=None, description=description, extra=None)
    return Tool(label, json.dumps(schema), output_schema=None, read_only=True, destructive=False)


def _scheme() -> str:
    """The host translates URIs for a renamed scheme, but not those inside JSON."""
    return settings.get("scheme") or uris.SCHEME


def _search(
    query: str = "", days: int | None = None, limit: int = 10, offset: int = 0
) -> dict[str, Any]:
    folder = open_folder()
    search = Search(folder, query, int(time.time() * 1000) - days * _DAY_MS if days else None)
    hits = [
        {
            "id": found.path,
            "uri": uris.to_uri(found.path, _scheme()),
            "title": found.title,
            "snippet": search.snippet(found),
            "lastModified": iso_time(found.modified_ms),
        }
        for found in search.page(limit, offset)
    ]
    warnings = search.problems()
    if folder.narrowed():
        warnings.append("the client's roots leave out a part of the folder.")
    return {"total": search.total(), "hits": hits, "warnings": warnings}


def _read(id: str, offset: int = 0) -> dict[str, Any]:
    path = uris.to_path(id, _scheme())
    notebook = read_notebook(open_folder(), path)
    if offset >= len(notebook.markdown):
        problem = f"offset {offset} is past the end of {path}. Start again from 0."
        raise Err(types.Error_InvalidArgument(problem))
    end = offset + PAGE_CHARS
    return {
        "id": path,
        "uri": uris.to_uri(path, _scheme()),
        "title": notebook.title,
        "text": notebook.markdown[offset:end],
        **({"nextOffset": end} if end < len(notebook.markdown) else {}),
    }
