"""Brings a database to this version's schema. Alembic is loaded only when there is work for it."""

import threading
from pathlib import Path

from sqlalchemy import Column, Connection, Index, MetaData, String, Table, inspect, select
from sqlalchemy.schema import CreateTable

from atlas_core.errors import StorageError
from atlas_core.store.tables import all_tables

#: Not Alembic's default, which an application that shares the database may be using.
VERSION_TABLE = "atlas_version"

_VERSION = Table(VERSION_TABLE, MetaData(), Column("version_num", String(32), primary_key=True))
_FOLDER = Path(__file__).parent
# Alembic keeps the running migration in module globals.
_ALEMBIC = threading.Lock()


def known_versions() -> list[str]:
    """Oldest first. A migration's file name starts with its revision."""
    return sorted(path.name[:4] for path in (_FOLDER / "versions").glob("[0-9]*.py"))


def is_current(connection: Connection) -> bool:
    """Raises for a database that a newer Atlas has migrated."""
    if not inspect(connection).has_table(VERSION_TABLE):
        return False
    found = connection.scalar(select(_VERSION))
    known = known_versions()
    if found is not None and found not in known:
        raise StorageError(
            f"The database was written by a newer Atlas (schema {found}; this one knows up to "
            f"{known[-1]}) and has been left untouched. Upgrade Atlas."
        )
    return found == known[-1]


def upgrade(connection: Connection) -> None:
    """Apply the missing migrations within the connection's transaction."""
    if connection.dialect.name == "sqlite" and not inspect(connection).get_table_names():
        _create(connection)
    else:
        run_alembic(connection)


def _create(connection: Connection) -> None:
    """What the migrations would leave in an empty file, without the time that Alembic takes."""
    for table in all_tables().sorted_tables:
        connection.execute(CreateTable(table))
        # Of two partial indexes that fit a query, SQLite takes the newer. So the one with the
        # longer condition comes last; `create_all` would take them in any order.
        for index in sorted(table.indexes, key=_condition_length):
            index.create(connection)
    _VERSION.create(connection)
    connection.execute(_VERSION.insert().values(version_num=known_versions()[-1]))


def _condition_length(index: Index) -> int:
    return len(str(index.dialect_kwargs.get("sqlite_where", "")))


def run_alembic(connection: Connection, version: str = "head") -> None:
    with _ALEMBIC:
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
        command.upgrade(config, version)
