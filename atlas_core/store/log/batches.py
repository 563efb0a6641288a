"""Writes a batch of rows with its rollups, in few statements.

The SQL is made here, from the tables' own names, because SQLAlchemy's work for each value costs
more than all the rest. `executemany` would also hand the interpreter's lock over at every row,
and so hold the write lock for seconds in a busy process.
"""

from collections.abc import Sequence
from functools import cache
from itertools import chain

import orjson
from sqlalchemy import Connection, Float, Integer, Table

from atlas_core.store.log.encoding import COLUMNS, Values
from atlas_core.store.log.rollups import roll_up
from atlas_core.store.tables.log import EVENTS

# Few sizes, so that SQLite's cache of prepared statements holds them all.
_ROWS_PER_STATEMENT = (256, 32, 4, 1)


class Batch:
    """Made before the transaction begins, so that the write lock is held for the writing alone."""

    def __init__(self, rows: Sequence[Values]) -> None:
        self._parts = [
            (EVENTS, COLUMNS, rows),
            *((rollup.table, rollup.columns, sums) for rollup, sums in roll_up(rows) if sums),
        ]

    def write(self, connection: Connection) -> None:
        for table, columns, rows in self._parts:
            if connection.dialect.name == "sqlite":
                _write_sqlite(connection, table, columns, rows)
            else:
                statement = _postgres_statement(table, columns)
                connection.exec_driver_sql(statement, (orjson.dumps(rows).decode(),))


def _write_sqlite(
    connection: Connection, table: Table, columns: tuple[str, ...], rows: Sequence[Values]
) -> None:
    done = 0
    for size in _ROWS_PER_STATEMENT:
        while len(rows) - done >= size:
            values = tuple(chain.from_iterable(rows[done : done + size]))
            connection.exec_driver_sql(_sqlite_statement(table, columns, size), values)
            done += size


@cache
def _sqlite_statement(table: Table, columns: tuple[str, ...], size: int) -> str:
    row = f"({','.join('?' * len(columns))})"
    return _statement(table, columns, f"VALUES {','.join([row] * size)}", "min", "max")


@cache
def _postgres_statement(table: Table, columns: tuple[str, ...]) -> str:
    def sql_type(name: str) -> str:
        kind = table.c[name].type
        if isinstance(kind, Integer):
            return "bigint"
        return "float8" if isinstance(kind, Float) else "text"

    values = ",".join(f"(item->>{place})::{sql_type(name)}" for place, name in enumerate(columns))
    source = f"SELECT {values} FROM jsonb_array_elements(%s::jsonb) AS item"
    return _statement(table, columns, source, "least", "greatest")


def _statement(table: Table, columns: tuple[str, ...], source: str, least: str, most: str) -> str:
    insert = f"INSERT INTO {table.name} AS kept ({_quoted(columns)}) {source}"
    if table is EVENTS:
        return insert
    key = [column.name for column in table.primary_key]
    merges = {
        "first_seen": f"{least}(kept.first_seen, excluded.first_seen)",
        "last_seen": f"{most}(kept.last_seen, excluded.last_seen)",
    }
    changes = ",".join(
        f"{name} = {merges.get(name, f'kept.{name} + excluded.{name}')}"
        for name in columns
        if name not in key
    )
    return f"{insert} ON CONFLICT ({_quoted(key)}) DO UPDATE SET {changes}"


def _quoted(names: Sequence[str]) -> str:
    return ",".join(f'"{name}"' for name in names)
