"""A notedock plugin. componentize-py finds each class by the name of its WIT interface."""

import json

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports.manifest import Info
from wit_world.exports.tools import Output, Tool
from wit_world.imports.types import Error_InvalidArgument, Error_NotFound, Label


def count_words(text: str) -> dict[str, int]:
    if not text.strip():
        raise Err(Error_InvalidArgument("the text is blank. Pass at least one word."))
    return {"words": len(text.split())}


class Manifest(exports.Manifest):
    def describe(self) -> Info:
        return Info(
            name="plugin-name",
            version="0.1.0",
            description="Counts words.",
            uri_prefixes=[],
            needs=[],
            extra=None,
        )


class Tools(exports.Tools):
    def list_tools(self) -> list[Tool]:
        label = Label(
            name="count_words", title=None, description="Counts the words in a text.", extra=None
        )
        schema = {
            "type": "object",
            "properties": {"text": {"type": "string", "description": "The text to count."}},
            "required": ["text"],
        }
        return [
            Tool(label, json.dumps(schema), output_schema=None, read_only=True, destructive=False)
        ]

    def call_tool(self, name: str, arguments: str) -> Output:
        # The host has checked the arguments against the tool's schema.
        given = json.loads(arguments)
        match name:
            case "count_words":
                result = count_words(given["text"])
            case _:
                raise Err(Error_NotFound(f"there is no tool {name}."))
        return Output(content=[], structured=json.dumps(result), extra=None)
