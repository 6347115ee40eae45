"""Answers searches and listings from the index."""

from dataclasses import dataclass

from componentize_py_types import Err
from wit_world.imports import files, types

import terms
from cache import Parameter, query
from index import open_index
from snippets import snippet

_ANY_TIME = -(2**63)


@dataclass
class Found:
    path: str
    title: str
    modified_ms: int


class Search:
    """The notebooks that match, best first. With no words, all of them, newest first."""

    def __init__(self, folder: files.Folder, words: str = "", after_ms: int | None = None) -> None:
        if len(words) > terms.MAX_QUERY_CHARS:
            problem = f"the query is over {terms.MAX_QUERY_CHARS} characters. Use fewer words."
            raise Err(types.Error_InvalidArgument(problem))
        self._cache = open_index(folder)
        self._terms = terms.query_terms(words)
        self._parameters: list[Parameter] = [_ANY_TIME if after_ms is None else after_ms]
        self._source = "files WHERE files.title IS NOT NULL AND modified_ms > ?"
        self._order = "modified_ms DESC, path"
        if words.strip():
            self._parameters.append(terms.match_expression(self._terms))
            self._source = f"terms CROSS JOIN {self._source} AND id = terms.rowid AND terms MATCH ?"
            self._order = f"bm25(terms, 5, 1), {self._order}"

    def total(self) -> int:
        rows = query(self._cache, f"SELECT count(*) FROM {self._source}", *self._parameters)
        return int(rows[0][0])

    def page(self, limit: int, offset: int = 0) -> list[Found]:
        sql = f"""SELECT path, files.title, modified_ms FROM {self._source}
            ORDER BY {self._order} LIMIT ? OFFSET ?"""
        return [Found(*row) for row in query(self._cache, sql, *self._parameters, limit, offset)]

    def snippet(self, found: Found) -> str:
        sql = "SELECT text FROM texts JOIN files USING (id) WHERE path = ?"
        return snippet(query(self._cache, sql, found.path)[0][0], self._terms)

    def problems(self) -> list[str]:
        """Why files are missing from the index: the first few, and how many more."""
        sql = """SELECT problem, count(*) OVER () FROM files WHERE problem IS NOT NULL
            ORDER BY path LIMIT 5"""
        rows = query(self._cache, sql)
        more = rows[0][1] - len(rows) if rows else 0
        return [problem for problem, _ in rows] + ([f"and {more} more."] if more else [])
