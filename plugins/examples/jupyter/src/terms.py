"""Prepares text and queries for FTS5, which then splits words, stems English and ranks."""

import operator
import re
import unicodedata

TOKENIZER = "porter unicode61 categories 'L* N* M*'"
MAX_QUERY_CHARS = 1000

_HAN = "\u3005\u3400-\u9fff\U00020000-\U0003ffff"
# Thai, Lao, Burmese, Khmer and kana put no spaces between words; Korean joins particles to them.
_UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc{_HAN}"
_RUN = re.compile(f"([가-힣]+|[{_UNSPACED}]+)")
_ONE_HAN = re.compile(f"[{_HAN}]")
_LONE_HAN = re.compile(f"(?<![{_HAN}])[{_HAN}](?![{_HAN}])")
_PARTICLE = re.compile(
    "(?<=.)(?:(?:에서|에게|으로|까지|부터|[에로와과])[은는도의]?|[은는이가을를의도만])$"
)
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]")
# FTS5 would take emoji that are newer than its tables for letters.
_SYMBOLS = re.compile("[\u2000-\u2bff\u3001\u3002\ufe00-\ufe0f\U0001f000-\U0001faff]")
_PUNCTUATION = re.compile(r"[\x00-/:-@\[-`{-\x7f]+")
_LANGUAGE_SIGN = re.compile(r"\b([a-z])(\+\+|#)", re.ASCII)
_FILLER = re.compile(
    "an?|about|and|are|at|did|do|does|for|how|i|in|is|it|my|of|on|or|s|the|to|was|we"
    "|what|when|where|which|who|why|with"
)


def fold(text: str) -> str:
    """The text without differences of case, accents, width or composition. Lines stay lines."""
    if text.isascii():
        text = text.lower()
    else:
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
        text = _SYMBOLS.sub(" ", unicodedata.normalize("NFC", bare))
    if "++" not in text and "#" not in text:
        return text
    return _LANGUAGE_SIGN.sub(lambda m: m[1] + ("sharp " if m[2] == "#" else "plusplus "), text)


def index_text(text: str) -> str:
    """What FTS5 indexes for the text."""
    folded = fold(text)
    return folded if folded.isascii() else _RUN.sub(lambda run: _index_run(run[0]), folded)


def query_terms(query: str) -> list[str]:
    """The words, phrases and character pairs to look for. None holds a quotation mark."""
    terms: list[str] = []
    for position, part in enumerate(_RUN.split(fold(query))):
        if position % 2:
            terms += _query_run(part)
            continue
        for compound in part.split():
            words = _PUNCTUATION.sub(" ", compound).split()
            # As a phrase too, so that `read_csv` ranks above a stray `read` and `csv`.
            terms += [*words, " ".join(words)] if words else []
    telling = [term for term in terms if not _FILLER.fullmatch(term)]
    return list(dict.fromkeys(telling or terms))


def match_expression(terms: list[str]) -> str:
    """An FTS5 query for any of the terms."""
    return '"' + '" OR "'.join(terms) + '"'


def _pairs(run: str) -> list[str]:
    return list(map(operator.add, run, run[1:])) or [run]


def _index_run(run: str) -> str:
    # A word of one character is in no pair of its own, so it is added.
    if "가" <= run[0] <= "힣":
        stem = _PARTICLE.sub("", run)
        singles = [stem] if len(stem) == 1 else []
    else:
        singles = _ONE_HAN.findall(run)
    return f" {' '.join(_pairs(run) + singles)} " if len(run) > 1 else f" {run} "


def _query_run(run: str) -> list[str]:
    stem = _PARTICLE.sub("", run)
    # What looks like a particle after one syllable may be half of a word, as in 회의.
    return [stem, *_pairs(run)] if len(stem) == 1 else _pairs(stem) + _LONE_HAN.findall(run)
