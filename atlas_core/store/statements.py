"""Statements that SQLite and PostgreSQL share but SQLAlchemy spells apart."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Table

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite


def insert_into(connection: Connection, table: Table) -> "sqlite.Insert | postgresql.Insert":
    """An insert that has `on_conflict_do_update`, `on_conflict_do_nothing` and `excluded`."""
    if connection.dialect.name == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def upsert(connection: Connection, table: Table, values: Mapping[str, Any]) -> None:
    """Insert a row, or set these values in the one with its primary key."""
    statement = insert_into(connection, table).values(values)
    key = list(table.primary_key)
    changes = {name: statement.excluded[name] for name in values if not table.c[name].primary_key}
    connection.execute(statement.on_conflict_do_update(index_elements=key, set_=changes))
