import stat
import threading
import time
from contextlib import closing
from dataclasses import replace

import pytest
from sqlalchemy import insert, select

from atlas_core.errors import StorageError
from atlas_core.events import Attempt, Scope
from atlas_core.records.log_filter import LogFilter
from atlas_core.settings import Settings
from atlas_core.store import audit, transfer
from atlas_core.store.database import Database
from atlas_core.store.destinations import StoredDestinations
from atlas_core.store.keys import ProviderKeys
from atlas_core.store.location import Location
from atlas_core.store.log.rows import scan
from atlas_core.store.log.totals import totals
from atlas_core.store.log.writer import LogWriter
from atlas_core.store.settings import SettingsHistory
from atlas_core.store.tables import all_tables
from atlas_core.store.tables.alerts import DESTINATIONS
from atlas_core.store.tables.base import JsonText
from atlas_core.store.tables.core import COUNTERS, PROVIDER_KEYS
from tests.support.app import eventually, run_atlas
from tests.support.databases import PASSWORD, SECRET_KEY


def log(db, count):
    with closing(LogWriter(db)) as writer:
        for _ in range(count):
            writer(Attempt(time=time.time(), scope=Scope(user="ana"), model="a/m", duration=1))


def sample(column):
    """A value that fits the column. Equal ones satisfy the foreign keys too."""
    if isinstance(column.type, JsonText):
        return {"text": "a\x00b"}
    plain = getattr(column.type, "impl_instance", column.type)
    return plain.python_type(1)


def contents(db):
    apart = (COUNTERS, PROVIDER_KEYS, DESTINATIONS)
    tables = [table for table in all_tables().sorted_tables if table not in apart]
    with db.read() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for table in tables
        }


@pytest.fixture
def source(sqlite_location):
    """A SQLite database with a row in every table, also in those of later features."""
    with closing(Database(sqlite_location)) as db:
        SettingsHistory(db).save(Settings(), author="ana", base=0)
        ProviderKeys(db).set("a", "http://a", "the key", author="ana")
        StoredDestinations(db).add("Ops", "json://127.0.0.1/hook", author="ana")
        log(db, 1200)
        empty = [name for name, rows in contents(db).items() if not rows]
        with db.write() as connection:
            for table in map(all_tables().tables.get, empty):
                connection.execute(insert(table).values({c.name: sample(c) for c in table.c}))
        yield db


def test_copy_moves_every_table_and_the_keys_to_postgres(source, postgres, home):
    url = postgres.create_database()
    done = run_atlas("db", "copy", url, env={"ATLAS_SECRET_KEY": SECRET_KEY})
    assert done.returncode == 0, done.stderr
    assert PASSWORD not in done.stdout + done.stderr
    with closing(Database(Location(home, url, SECRET_KEY))) as target:
        assert contents(target) == contents(source)
        assert ProviderKeys(target).load() == {("a", "http://a"): "the key"}
        assert StoredDestinations(target).load() == StoredDestinations(source).load()
        # New rows are numbered after the copied ones.
        log(target, 1)
        SettingsHistory(target).save(Settings(), author="bo", base=1)
        assert max(row.id for row in scan(target, LogFilter())) == 1201
        assert audit.entries(target)[0].id == 4


def test_copy_goes_to_the_configured_database_and_refuses_a_second_time(source, postgres):
    env = {"ATLAS_DATABASE_URL": postgres.create_database(), "ATLAS_SECRET_KEY": SECRET_KEY}
    assert run_atlas("db", "copy", env=env).returncode == 0
    again = run_atlas("db", "copy", env=env)
    assert again.returncode == 1
    assert "already holds" in again.stderr


def test_a_copy_that_fails_leaves_the_target_empty(source, postgres, home):
    with source.write() as connection:
        connection.execute(PROVIDER_KEYS.update().values(sealed="damaged"))
    with closing(Database(Location(home, postgres.create_database(), SECRET_KEY))) as target:
        with pytest.raises(StorageError):
            transfer.copy(source, target)
        assert not any(contents(target).values())


def test_postgres_can_be_copied_back(postgres_location):
    with (
        closing(Database(postgres_location)) as old,
        closing(Database(replace(postgres_location, url=None))) as new,
    ):
        log(old, 3)
        transfer.copy(old, new)
        assert contents(new) == contents(old)


def test_a_backup_taken_under_writes_is_whole_and_private(source, tmp_path, home):
    stop, backup = threading.Event(), tmp_path / "backup.db"

    def keep_writing():
        while not stop.wait(0.01):
            log(source, 5)

    writing = threading.Thread(target=keep_writing)
    writing.start()
    try:
        eventually(lambda: totals(source, LogFilter())[0].count > 1200)
        done = run_atlas("db", "backup", backup)
    finally:
        stop.set()
        writing.join()
    assert done.returncode == 0, done.stderr
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    with closing(Database(Location(home, f"sqlite:///{backup}"))) as restored:
        assert (
            totals(restored, LogFilter())[0].count == len(list(scan(restored, LogFilter()))) > 1200
        )
        assert ProviderKeys(restored).load() == {("a", "http://a"): "the key"}


def test_a_backup_overwrites_nothing(source, tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(StorageError, match="exists already"):
        transfer.back_up(source.location, tmp_path / "notes")
    with pytest.raises(StorageError, match="Cannot write"):
        transfer.back_up(source.location, tmp_path / "no folder" / "backup.db")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "notes"]


def test_a_mistyped_home_is_not_backed_up_as_an_empty_database(tmp_path, home):
    done = run_atlas("db", "backup", tmp_path / "backup.db")
    assert (done.returncode, home.exists()) == (1, False)
    assert "There is no database" in done.stderr


def test_forgetting_the_keys_lets_another_secret_key_in(source, sqlite_location):
    env = {"ATLAS_SECRET_KEY": SECRET_KEY}
    assert run_atlas("db", "forget-keys", env=env, input="n\n").returncode == 1
    assert ProviderKeys(source).load()
    assert run_atlas("db", "forget-keys", "--yes", env=env).returncode == 0
    with closing(Database(replace(sqlite_location, secret_key=SECRET_KEY))) as db:
        assert ProviderKeys(db).load() == {}
        assert SettingsHistory(db).latest_number() == 1
