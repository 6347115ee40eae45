"""Picks the passage of a text that shows best why it matched."""

import re

from terms import fold

SNIPPET_CHARS = 240

_PASSAGE = re.compile(r"\S.{0,159}(?!\S)|\S{1,160}")


def snippet(text: str, terms: list[str]) -> str:
    """One line of at most `SNIPPET_CHARS`, from the passage with the most terms, else the start."""
    passages = _PASSAGE.findall(text if terms else text[: SNIPPET_CHARS * 4])
    # The index matches by stem, so the end of a long word must not count here either.
    stems = [term[: max(4, len(term) - 3)] for term in terms]
    scores = [0] * len(passages)
    folded = fold("\n".join(passages)).split("\n") if passages else []
    for needle in {*terms, *stems}:
        holders = [number for number, passage in enumerate(folded) if needle in passage]
        for number in holders:
            # A term that is all over the text says little about where to look.
            scores[number] += 10 + 10 // len(holders)
    best = scores.index(max(scores)) if scores else 0
    line = " ".join(" ".join(passages[best : best + SNIPPET_CHARS]).split())
    return line if len(line) <= SNIPPET_CHARS else line[: SNIPPET_CHARS - 1] + "…"
