"""Plain Python values in and out of the host's SQLite."""

from collections.abc import Iterable, Sequence
from typing import Any

from wit_world.imports import sqlite

Parameter = str | int | None


def query(cache: sqlite.Database, sql: str, *parameters: Parameter) -> list[list[Any]]:
    """The rows, which the SQL must limit to what fits one result."""
    table = cache.query(sql, [_value(parameter) for parameter in parameters], 2**32 - 1)
    return [[getattr(cell, "value", None) for cell in row] for row in table.rows]


def statement(sql: str, runs: Iterable[Sequence[Parameter]] = ((),)) -> sqlite.Statement:
    return sqlite.Statement(sql, [[_value(parameter) for parameter in run] for run in runs])


def _value(parameter: Parameter) -> sqlite.Value:
    if parameter is None:
        return sqlite.Value_Null()
    if isinstance(parameter, int):
        return sqlite.Value_Integer(parameter)
    return sqlite.Value_Text(parameter)
