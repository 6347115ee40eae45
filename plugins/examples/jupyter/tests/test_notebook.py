"""Both notebook formats become a title, tags, fields and sections of Markdown."""

import json
import random
import unittest
from dataclasses import asdict
from pathlib import Path

from notebook import OUTPUT_CHARS, Notebook, UnreadableError, parse

SAMPLES = Path(__file__).parent.parent / "samples"


def read(*cells: object, **fields: object) -> Notebook:
    return parse("a/name.ipynb", json.dumps({"nbformat": 4, "cells": cells, **fields}))


def prose(source: object) -> object:
    return {"cell_type": "markdown", "source": source}


def text(notebook: Notebook) -> str:
    return "".join(section.text for section in notebook.sections)


def outline(*cells: object) -> list[tuple[str | None, str, str]]:
    return [(one.heading, one.place, one.text) for one in read(*cells).sections]


def printed(**output: object) -> str:
    return text(read({"cell_type": "code", "source": "", "outputs": [output]}))


def displayed(forms: dict[str, object]) -> str:
    return printed(output_type="display_data", data=forms)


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

    def test_a_heading_far_down_is_no_title(self) -> None:
        self.assertEqual(read(*[prose("text")] * 5, prose("# Appendix")).title, "name")


class Sections(unittest.TestCase):
    def test_empty_cells_count_and_a_heading_covers_the_cells_below(self) -> None:
        self.assertEqual(
            outline(prose("a"), prose(""), prose("# One"), {"cell_type": "code", "source": "# b"}),
            [
                (None, "cell 1", "a\n\n"),
                ("One", "cell 3", "# One\n\n"),
                ("One", "cell 4", "```\n# b\n```\n"),
            ],
        )

    def test_a_cell_is_split_at_its_headings_with_any_line_ends(self) -> None:
        for end in ["\n", "\r\n", "\r"]:
            runs = ["```\n# a\n```\n", "## *One*\nb\n\n", "Two\n---\n", "<h3>Three</h3>"]
            runs = [run.replace("\n", end) for run in runs]
            headings, _, texts = zip(*outline(prose("".join(runs))), strict=True)
            self.assertEqual(headings, (None, "One", "Two", "Three"))
            self.assertEqual(texts, (*runs[:3], runs[3] + "\n"))

    def test_a_markdown_output_can_hold_a_heading(self) -> None:
        output = {"output_type": "display_data", "data": {"text/markdown": "# Report"}}
        notebook = read({"cell_type": "code", "source": "show()", "outputs": [output]})
        self.assertEqual([one.heading for one in notebook.sections], [None, "Report"])


class Metadata(unittest.TestCase):
    def test_tags_come_from_the_notebook_and_its_cells(self) -> None:
        cell = {"cell_type": "code", "metadata": {"tags": ["parameters", "q3", 7]}}
        self.assertEqual(read(cell, metadata={"tags": ["q3"]}).tags, ["parameters", "q3"])

    def test_fields_hold_only_what_the_notebook_says(self) -> None:
        self.assertEqual(read().fields, {"nbformat": 4})
        metadata = {"kernelspec": {"name": "ir", "language": "R"}, "authors": [{"name": "Ann"}]}
        self.assertEqual(
            read(metadata=metadata).fields,
            {"language": "R", "kernel": "ir", "authors": ["Ann"], "nbformat": 4},
        )


class Cells(unittest.TestCase):
    def test_source_is_a_string_or_a_list(self) -> None:
        self.assertEqual(read(prose(["a\n", "b"])), read(prose("a\nb")))

    def test_version_3_lines_may_lack_their_ends(self) -> None:
        sheets = [{"cells": [prose(["a", "b"])]}, {"cells": [prose(["c\n", "d"])]}]
        self.assertEqual(text(read(nbformat=3, worksheets=sheets)), "a\nb\n\nc\nd\n")

    def test_code_cannot_close_its_fence(self) -> None:
        markdown = text(read({"cell_type": "code", "source": "```"}))
        self.assertEqual(markdown, "````\n```\n````\n")

    def test_inline_images_lose_their_bytes(self) -> None:
        markdown = text(read(prose("![a](data:image/png;base64,iVBOR+/=)")))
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
        plain = "<IPython.core.display.HTML object>"
        markdown = displayed({"text/plain": plain, "text/html": html})
        self.assertEqual(markdown, "```output\na 1\n```\n")

    def test_what_cannot_be_shown_is_mentioned(self) -> None:
        plotly = "application/vnd.plotly.v1+json"
        widget = "application/vnd.jupyter.widget-view+json"
        script = f"<script>{'x' * 300_000}</script>"
        self.assertEqual(displayed({plotly: {}, "text/html": script}), f"*[{plotly} output]*\n")
        self.assertEqual(displayed({"text/html": script}), "*[text/html output]*\n")
        self.assertEqual(
            displayed({widget: {}, "text/plain": "IntSlider(value=3)"}),
            f"```output\nIntSlider(value=3)\n```\n\n*[{widget} output]*\n",
        )

    def test_a_picture_in_two_formats_is_mentioned_once(self) -> None:
        self.assertEqual(displayed({"image/png": "", "image/jpeg": ""}), "*[image/png output]*\n")


class Damage(unittest.TestCase):
    def test_the_error_names_the_cause(self) -> None:
        for data, cause in [
            ("", "not valid JSON"),
            ("[" * 100_000, "levels deep"),
            ("[]", "no nbformat version"),
            ('{"nbformat": 2}', "nbformat 2"),
            ('{"nbformat": 4}', "no list of cells"),
        ]:
            with self.assertRaisesRegex(UnreadableError, cause):
                parse("a.ipynb", data)

    def test_brackets_in_text_are_not_depth(self) -> None:
        source = ["\\", '"' + "[" * 1000]
        self.assertEqual(text(read(prose(source))), "".join(source) + "\n")

    def test_a_wrong_type_anywhere_gives_text_or_a_clear_error(self) -> None:
        rng = random.Random(1)
        junk: list[object] = [None, 7, "\ud83d", "<![x <h1", [[], 1], {"name": []}]

        def damage(fields: dict[str, object]) -> object:
            return {k: rng.choice(junk) if rng.random() < 0.1 else v for k, v in fields.items()}

        readable = 0
        for path in sorted(SAMPLES.rglob("*.ipynb")) * 200:
            data = json.dumps(json.loads(path.read_bytes(), object_hook=damage))
            try:
                notebook = parse(path.name, data)
            except UnreadableError:
                continue
            self.assertTrue(notebook.title)
            self.assertNotIn("\ud83d", json.dumps(asdict(notebook), ensure_ascii=False))
            readable += 1
        self.assertGreater(readable, 400)
