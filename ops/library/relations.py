"""A DuckDB relation with `fetchone`, which DuckDB 2 has dropped and most scripts still call."""

from collections.abc import Iterator
from typing import Any, cast
from weakref import WeakKeyDictionary

import duckdb

_Row = tuple[Any, ...]


class Relation(duckdb.DuckDBPyRelation):
    __slots__ = ()  # or a relation could not become one

    def fetchone(self) -> _Row | None:
        """The next row, or None after the last. The first call reads them all."""
        if self not in _ROWS:
            _ROWS[self] = iter(self.fetchall())
        return next(_ROWS[self], None)


_ROWS: WeakKeyDictionary[Relation, Iterator[_Row]] = WeakKeyDictionary()


def relation_of(db: duckdb.DuckDBPyConnection, query: str) -> Relation:
    relation = db.sql(query)
    if relation is not None:  # as for a statement that gives no rows
        relation.__class__ = Relation
    return cast(Relation, relation)
