"""Backs a SQLite database up, and moves everything from one database to another."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, Table, delete, func, insert, literal, select

from atlas_core.errors import StorageError
from atlas_core.store.counters import set_counter
from atlas_core.store.database import SECRET_KEY_COUNTER, Database
from atlas_core.store.engines import address_of
from atlas_core.store.location import Location
from atlas_core.store.tables import all_tables
from atlas_core.store.tables.base import SealedText
from atlas_core.store.tables.core import COUNTERS

_BATCH_ROWS = 1000


def sqlite_file(location: Location) -> Path | None:
    """The SQLite file, or None for PostgreSQL. Raises `StorageError` if the file is missing."""
    url = address_of(location)
    if url.drivername != "sqlite":
        return None
    file = Path(str(url.database))
    if not file.exists():
        raise StorageError(f"There is no database at {file}. Check ATLAS_HOME.")
    return file


def back_up(location: Location, path: Path) -> None:
    """Write a consistent copy to a new file, while other processes go on writing.

    The database is taken as it is: not migrated first, and with no need for the secret key.
    """
    file = sqlite_file(location)
    if file is None:
        raise StorageError("This command is for SQLite. Back PostgreSQL up with pg_dump.")
    if path.exists():
        raise StorageError(f"{path} exists already. Name a new file.")
    try:
        # Under another name until it is whole, so that a cut backup is never taken for one.
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".atlas-backup-") as folder:
            draft = Path(folder, "atlas.db")
            draft.touch(mode=0o600)
            with closing(sqlite3.connect(file)) as connection:
                connection.execute("VACUUM INTO ?", [str(draft)])
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.rename(path)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}.") from None
    except sqlite3.Error as error:
        raise StorageError(f"Cannot back {file} up: {error}.") from None


def copy(source: Database, target: Database) -> dict[str, int]:
    """Copy one moment of every table, all or nothing. Returns the rows copied, by table."""
    tables = all_tables().sorted_tables
    with source.read() as reading, target.write("copy") as writing:
        if source.is_sqlite:
            reading.exec_driver_sql("BEGIN")
        else:
            reading.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        source.lift_timeouts(reading)
        target.lift_timeouts(writing)
        if used := [
            table.name for table in tables if table is not COUNTERS and _has_rows(writing, table)
        ]:
            raise StorageError(
                f"{target.name} already holds Atlas's data (in {', '.join(used)}), so nothing was "
                "copied. Name an empty database."
            )
        writing.execute(delete(COUNTERS))
        copied = {}
        for table in tables:
            copied[table.name] = 0
            for rows in _batches(reading, table, source, target):
                # With RETURNING, SQLAlchemy sends many rows in one statement.
                writing.execute(insert(table).returning(*table.primary_key), rows)
                copied[table.name] += len(rows)
            if not target.is_sqlite:
                _continue_numbering(writing, table)
        set_counter(writing, SECRET_KEY_COUNTER, target.cipher.fingerprint)
    return copied


def _has_rows(connection: Connection, table: Table) -> bool:
    return connection.scalar(select(literal(1)).select_from(table).limit(1)) is not None


def _batches(
    connection: Connection, table: Table, source: Database, target: Database
) -> Iterator[list[dict[str, object]]]:
    sealed = [column.name for column in table.c if isinstance(column.type, SealedText)]
    query = select(table).order_by(*table.primary_key).execution_options(yield_per=_BATCH_ROWS)
    for batch in connection.execute(query).mappings().partitions():
        rows = [dict(row) for row in batch]
        for row in rows:
            row |= {name: target.cipher.seal(source.cipher.unseal(row[name])) for name in sealed}
        yield rows


def _continue_numbering(connection: Connection, table: Table) -> None:
    if (column := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        connection.execute(select(func.setval(sequence, func.max(column))))
