"""Both notebook formats become a title, Markdown and text."""

import json
import random
import unittest
from pathlib import Path

from notebook import OUTPUT_CHARS, Notebook, UnreadableError, parse

SAMPLES = Path(__file__).parent.parent / "samples"


def read(*cells: object, **fields: object) -> Notebook:
    return parse("a/name.ipynb", json.dumps({"nbformat": 4, "cells": cells, **fields}).encode())


def prose(source: object) -> object:
    return {"cell_type": "markdown", "source": source}


def printed(**output: object) -> str:
    return read({"cell_type": "code", "source": "", "outputs": [output]}).markdown


class Titles(unittest.TestCase):
    def test_metadata_comes_before_a_heading_and_the_file_name_last(self) -> None:
        self.assertEqual(read(prose("# Heading"), metadata={"title": "Set"}).title, "Set")
        self.assertEqual(read(prose("No heading")).title, "name")

    def test_a_heading_counts_in_any_spelling_and_below_a_badge(self) -> None:
        for source in ["# **Q3** &amp; Q4 #", "Q3 & Q4\n===", "<center><h1>Q3 &amp; Q4</h1>"]:
            self.assertEqual(read(prose("![badge](b.svg)"), prose(source)).title, "Q3 & Q4")

    def test_a_comment_in_code_is_no_heading(self) -> None:
        code = {"cell_type": "code", "source": "# setup"}
        self.assertEqual(read(code, prose("```\n# comment\n```")).title, "name")


class Cells(unittest.TestCase):
    def test_source_is_a_string_or_a_list(self) -> None:
        self.assertEqual(read(prose(["a\n", "b"])), read(prose("a\nb")))

    def test_version_3_lines_may_lack_their_ends(self) -> None:
        sheets = [{"cells": [prose(["a", "b"])]}, {"cells": [prose(["c\n", "d"])]}]
        self.assertEqual(read(nbformat=3, worksheets=sheets).markdown, "a\nb\n\nc\nd\n")

    def test_code_cannot_close_its_fence(self) -> None:
        markdown = read({"cell_type": "code", "source": "```"}).markdown
        self.assertEqual(markdown, "````\n```\n````\n")

    def test_inline_images_lose_their_bytes(self) -> None:
        markdown = read(prose("![a](data:image/png;base64,iVBOR+/=)")).markdown
        self.assertEqual(markdown, "![a](data:image/png;base64,…)\n")


class Outputs(unittest.TestCase):
    def test_colours_and_redrawn_lines_are_dropped(self) -> None:
        markdown = printed(output_type="stream", text="10%\r100%\r\n\x1b[32mok\x1b[0m")
        self.assertEqual(markdown, "```output\n100%\nok\n```\n")

    def test_a_long_output_keeps_both_ends_and_says_so(self) -> None:
        markdown = printed(output_type="stream", text="first" + "." * OUTPUT_CHARS + "last")
        self.assertRegex(markdown, r"first\.+\n\[9 characters left out\]\n\.+last")

    def test_html_stands_in_for_a_bare_object(self) -> None:
        html = "<style>td {}</style><table><tr><td>a</td><td>1</td></tr></table>"
        data = {"text/plain": "<IPython.core.display.HTML object>", "text/html": html}
        self.assertEqual(printed(output_type="display_data", data=data), "```output\na 1\n```\n")


class Damage(unittest.TestCase):
    def test_the_error_names_the_cause(self) -> None:
        for data, cause in [
            (b"", "not valid JSON"),
            (b"[" * 100_000, "levels deep"),
            (b"[]", "no nbformat version"),
            (b'{"nbformat": 2}', "nbformat 2"),
            (b'{"nbformat": 4}', "no list of cells"),
        ]:
            with self.assertRaisesRegex(UnreadableError, cause):
                parse("a.ipynb", data)

    def test_brackets_in_text_are_not_depth(self) -> None:
        source = ["\\", '"' + "[" * 1000]
        self.assertEqual(read(prose(source)).text, "".join(source))

    def test_a_wrong_type_anywhere_gives_text_or_a_clear_error(self) -> None:
        rng = random.Random(1)
        junk: list[object] = [None, 7, "\ud83d", "<![x <h1", [[], 1], {"name": []}]

        def damage(fields: dict[str, object]) -> object:
            return {k: rng.choice(junk) if rng.random() < 0.1 else v for k, v in fields.items()}

        readable = 0
        for path in sorted(SAMPLES.rglob("*.ipynb")) * 200:
            data = json.dumps(json.loads(path.read_bytes(), object_hook=damage)).encode()
            try:
                notebook = parse(path.name, data)
            except UnreadableError:
                continue
            self.assertTrue(notebook.title.encode() and notebook.markdown.encode())
            readable += 1
        self.assertGreater(readable, 400)
