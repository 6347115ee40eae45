"""Keeps the index in the cache in step with the folder."""

from dataclasses import dataclass

from componentize_py_types import Err
from wit_world.imports import client, files, sqlite

import terms
import uris
from cache import query, statement
from folder import read_notebook

INDEXED_CHARS = 1_000_000
_BATCH_CHARS = 500_000
_BATCH_FILES = 100

# A file with no title is not a notebook; its row remembers why.
_SCHEMA = [
    """CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, path TEXT UNIQUE, revision TEXT,
        problem TEXT, title TEXT, modified_ms INTEGER)""",
    "CREATE INDEX IF NOT EXISTS newest ON files (modified_ms DESC, path)",
    "CREATE TABLE IF NOT EXISTS texts (id INTEGER PRIMARY KEY, text TEXT)",
    f"""CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5(title, text,
        content='', contentless_delete=1, tokenize="{terms.TOKENIZER}")""",
    "CREATE TABLE IF NOT EXISTS journals (name TEXT UNIQUE, position INTEGER)",
]


@dataclass
class _Row:
    path: str
    # None has the file tried again at the next walk.
    revision: str | None = None
    problem: str | None = None
    title: str | None = None
    modified_ms: int = 0
    text: str = ""


def open_index(folder: files.Folder) -> sqlite.Database:
    """The cache, once it describes all of the folder."""
    cache = sqlite.Database.cache()
    if not query(cache, "SELECT 1 FROM sqlite_schema WHERE name = 'journals'"):
        cache.execute([statement(sql) for sql in _SCHEMA])
    if _unseen_position(cache, folder) is None:
        return cache
    while not cache.lock(1000):
        client.progress(0, None, "Waiting for the notebooks to be indexed")
    # The call that held the lock may have done the work.
    position = _unseen_position(cache, folder)
    if position is not None:
        _update(cache, folder)
        seen = [(folder.journal(), position)]
        forget_old = "DELETE FROM journals WHERE rowid < (SELECT max(rowid) - 100 FROM journals)"
        cache.execute(
            [statement("REPLACE INTO journals VALUES (?, ?)", seen), statement(forget_old)]
        )
    cache.unlock()
    return cache


def _unseen_position(cache: sqlite.Database, folder: files.Folder) -> int | None:
    """The journal's position, if the folder may have changed since it was last indexed."""
    seen = query(cache, "SELECT position FROM journals WHERE name = ?", folder.journal())
    news = folder.changes(seen[0][0] if seen else None)
    return None if news.changes == [] else news.position


def _update(cache: sqlite.Database, folder: files.Folder) -> None:
    """Each batch is committed with its revisions, so an interrupted run resumes."""
    known = _revisions(cache)
    entries, skipped = _walk(folder)
    stale = [entry for entry in entries if known.pop(entry.path, None) != str(entry.revision)]
    cache.execute(_removals(list(known)) + _replacements(skipped))
    batch: list[_Row] = []
    for done, entry in enumerate(stale, 1):
        batch.append(_read(folder, entry))
        client.progress(done, len(stale), "Indexing notebooks")
        full = len(batch) == _BATCH_FILES or sum(len(row.text) for row in batch) > _BATCH_CHARS
        if full or done == len(stale):
            cache.submit(_replacements(batch))
            batch = []


def _revisions(cache: sqlite.Database) -> dict[str, str | None]:
    known: dict[str, str | None] = {}
    sql = "SELECT path, revision FROM files WHERE path > ? ORDER BY path LIMIT 2000"
    while rows := query(cache, sql, next(reversed(known), "")):
        known.update((path, revision) for path, revision in rows)
    return known


def _walk(folder: files.Folder) -> tuple[list[files.Entry], list[_Row]]:
    entries: list[files.Entry] = []
    skipped: dict[str, _Row] = {}
    after = None
    while True:
        page = folder.walk("", after)
        entries += (entry for entry in page.entries if uris.is_notebook(entry.path))
        for skip in page.skipped:
            skipped[skip.path] = _Row(skip.path, problem=f"skipped {skip.path}: {skip.reason}")
        if (after := page.next) is None:
            return entries, list(skipped.values())


def _read(folder: files.Folder, entry: files.Entry) -> _Row:
    try:
        notebook = read_notebook(folder, entry.path)
    except Err as error:
        client.log(client.Level.WARNING, error.value.value)
        return _Row(entry.path, problem=error.value.value)
    problem = None
    if len(notebook.text) > INDEXED_CHARS:
        problem = f"only the first {INDEXED_CHARS:,} characters of {entry.path} are searched."
    return _Row(
        entry.path,
        str(entry.revision),
        problem,
        notebook.title,
        entry.modified_ns // 1_000_000,
        notebook.text[:INDEXED_CHARS],
    )


def _removals(paths: list[str]) -> list[sqlite.Statement]:
    runs = [(path,) for path in paths]
    return [
        statement(f"DELETE FROM {table} WHERE rowid = (SELECT id FROM files WHERE path = ?)", runs)
        for table in ("terms", "texts", "files")
    ]


def _replacements(rows: list[_Row]) -> list[sqlite.Statement]:
    notebooks = [row for row in rows if row.title is not None]
    return [
        *_removals([row.path for row in rows]),
        statement(
            "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)",
            ((row.path, row.revision, row.problem, row.title, row.modified_ms) for row in rows),
        ),
        statement(
            "INSERT INTO texts SELECT id, ? FROM files WHERE path = ?",
            ((row.text, row.path) for row in notebooks),
        ),
        statement(
            "INSERT INTO terms (rowid, title, text) SELECT id, ?, ? FROM files WHERE path = ?",
            ((_title_terms(row), terms.index_text(row.text), row.path) for row in notebooks),
        ),
    ]


def _title_terms(row: _Row) -> str:
    return terms.index_text(f"{row.title} {row.path[: -len(uris.EXTENSION)]}")
