import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool, create_engine, inspect, text
from sqlmodel import SQLModel

from atlas_core.errors import StorageError
from atlas_core.store.database import Database
from atlas_core.store.location import Location
from atlas_core.store.migrations import VERSION_TABLE, known_versions, run_alembic
from atlas_core.store.tables import all_tables

OPEN = """
import sys
from atlas_core.store.database import Database
from atlas_core.store.location import Location
print("ready", flush=True)
sys.stdin.read()
Database(Location.from_env()).close()
print("alembic" in sys.modules)
"""


def open_together(count):
    """Whether each of the processes loaded Alembic."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", OPEN], **pipes) for _ in range(count)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0] * count
    return [process.stdout.read().strip() == "True" for process in processes]


def test_the_migrations_make_exactly_the_tables(database):
    with database.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, all_tables()) == []
        for table in all_tables().sorted_tables:
            key = inspect(connection).get_pk_constraint(table.name)["constrained_columns"]
            assert key == [column.name for column in table.primary_key]


def described(file):
    """Each table's columns, keys, indexes and rows, and the indexes' conditions."""
    with closing(sqlite3.connect(file)) as connection:

        def rows(sql):
            return connection.execute(sql).fetchall()

        return {
            name: (
                without_rowid,
                {column[1:] for column in rows(f"PRAGMA table_info({name})")},
                {key[2:] for key in rows(f"PRAGMA foreign_key_list({name})")},
                {index[1:] for index in rows(f"PRAGMA index_list({name})")},
                rows(f"SELECT * FROM {name}"),
            )
            for _, name, _, _, without_rowid, _ in rows("PRAGMA main.table_list")
            if name != "sqlite_schema"
        }, set(rows("SELECT sql FROM sqlite_schema WHERE type <> 'table' OR sql LIKE '%CHECK%'"))


@pytest.mark.parametrize("version", known_versions())
def test_a_new_file_is_the_same_as_one_migrated_from_any_version(tmp_path, version):
    old = create_engine(f"sqlite:///{tmp_path}/atlas.db", poolclass=NullPool)
    with old.begin() as connection:
        run_alembic(connection, version)
    for home in (tmp_path, tmp_path / "new"):
        Database(Location(home)).close()
    assert described(tmp_path / "new/atlas.db") == described(tmp_path / "atlas.db")


def test_migrations_are_numbered_without_gap_or_double():
    versions = known_versions()
    assert versions == [f"{number:04}" for number in range(1, len(versions) + 1)]


def test_an_applications_own_tables_and_history_are_left_alone(location):
    assert all(name.startswith("atlas_") for name in all_tables().tables)
    assert not set(all_tables().tables) & set(SQLModel.metadata.tables)
    with closing(Database(location)) as db, db.write() as connection:
        connection.execute(text("CREATE TABLE alembic_version (version_num TEXT)"))
        connection.execute(text("INSERT INTO alembic_version VALUES ('theirs')"))
    with closing(Database(location)) as db, db.read() as connection:
        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == "theirs"


def test_of_processes_that_start_together_at_most_one_loads_alembic(location):
    is_new_file = location.url is None
    assert sorted(open_together(3)) == [False, False, not is_new_file]


def test_threads_may_start_together(location):
    with ThreadPoolExecutor(6) as pool:
        opened = list(pool.map(Database, [location] * 6))
    for db in opened:
        with closing(db), db.read() as connection:
            versions = connection.scalars(text(f"SELECT * FROM {VERSION_TABLE}")).all()
            assert versions == known_versions()[-1:]


def test_a_newer_database_is_refused(database, location):
    with database.write() as connection:
        connection.execute(text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
    with pytest.raises(StorageError, match=r"newer Atlas.*9999"):
        Database(location)


def test_a_newer_file_is_left_byte_for_byte(sqlite_location, home):
    home.mkdir(exist_ok=True)
    with closing(sqlite3.connect(home / "atlas.db")) as connection:
        connection.executescript(
            f"CREATE TABLE {VERSION_TABLE} (version_num); INSERT INTO {VERSION_TABLE} VALUES ('z')"
        )
    before = (home / "atlas.db").read_bytes()
    with pytest.raises(StorageError, match="newer Atlas"):
        Database(sqlite_location)
    assert {path.name: path.read_bytes() for path in home.iterdir()} == {"atlas.db": before}
