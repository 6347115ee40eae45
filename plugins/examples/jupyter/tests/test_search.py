"""Terms, snippets and URIs, against Python's own FTS5."""

import random
import sqlite3
import unicodedata
import unittest
from contextlib import closing

import terms
import uris
from snippets import SNIPPET_CHARS, snippet

ALPHABET = "aZ0 \n\0\"'*()%#?+-_./:é\u0301ß한는猫がก😀…\u2028"


def random_texts(longest: int) -> list[str]:
    rng = random.Random(1)
    return ["".join(rng.choices(ALPHABET, k=rng.randint(1, longest))) for _ in range(300)]


def finds(query: str, text: str) -> bool:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f'CREATE VIRTUAL TABLE t USING fts5(text, tokenize="{terms.TOKENIZER}")')
        db.execute("INSERT INTO t VALUES (?)", [terms.index_text(text)])
        expression = terms.match_expression(terms.query_terms(query))
        return bool(db.execute("SELECT 1 FROM t WHERE t MATCH ?", [expression]).fetchall())


class Matching(unittest.TestCase):
    def test_spelling_and_grammar_do_not_matter(self) -> None:
        for query, text in [
            ("환불은", "환불을 요청"),
            ("집은", "집에서 일함"),
            ("그래프뷰", "그래프 뷰"),
            (unicodedata.normalize("NFD", "회의"), "주간회의록"),
            ("api", "API를 호출"),
            ("猫が好き", "黒猫は寝る"),
            ("ﾌｧｲﾙ", "ファイル復元"),
            ("ข้าว", "กินข้าวเย็น"),
            ("STRASSE", "Straße"),
            ("cafe", "café"),
            ("encrypting", "encrypted"),
            ("done", "✔️done🥰"),
            ("csv", "pd.read_csv()"),
        ]:
            self.assertTrue(finds(query, text), query)

    def test_particles_and_filler_alone_are_no_match(self) -> None:
        for query, text in [("서울에서", "부산에서"), ("the budget", "the cat"), ("C++", "plan C")]:
            self.assertFalse(finds(query, text), query)

    def test_any_text_finds_itself(self) -> None:
        for text in random_texts(12):
            self.assertTrue(finds(f"{text} word", f"{text} word"), text)


class Snippets(unittest.TestCase):
    def test_the_passage_with_most_terms_is_shown_as_written(self) -> None:
        text = "backup\n" + "filler " * 200 + "\nEncrypted Báckups\nrest"
        self.assertEqual(snippet(text, ["encrypting", "backup"]), "Encrypted Báckups rest")

    def test_a_snippet_is_one_short_line(self) -> None:
        for text in random_texts(600):
            line = snippet(text, ["한"])
            self.assertLessEqual(len(line), SNIPPET_CHARS)
            self.assertNotIn("\n", line)


class Uris(unittest.TestCase):
    def test_every_path_survives_its_uri(self) -> None:
        for name in random_texts(12):
            uri = uris.to_uri(f"{name}.ipynb", "work")
            self.assertRegex(uri, r"\Awork://[\w%./~-]+\Z")
            self.assertEqual(uris.to_path(uri, "work"), f"{name}.ipynb")
