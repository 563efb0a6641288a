"""The open database: transactions, and one boundary at which its errors become Atlas's."""

import math
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, exc

from atlas_core.common import forks
from atlas_core.common.redaction import redact
from atlas_core.errors import StorageError
from atlas_core.store import migrations
from atlas_core.store.cipher import Cipher, WrongSecretKeyError, check_secret_key, has_secret_key
from atlas_core.store.counters import read_counter, set_counter
from atlas_core.store.engines import (
    LOCK_SECONDS,
    SILENCE_SECONDS,
    STATEMENT_SECONDS,
    address_of,
    open_engine,
)
from atlas_core.store.executor import DatabaseExecutor
from atlas_core.store.location import Location

SECRET_KEY_COUNTER = "secret_key"
# As many as the pool has connections.
_THREADS = 32
_FAILURES = (exc.DBAPIError, exc.TimeoutError, sqlite3.Error)


class RowRefusedError(StorageError):
    """The database works, but a value or a constraint rules the statement out."""


class Database:
    """Connections and transactions for all threads. Opening it applies any missing migration."""

    def __init__(self, location: Location, *, verify_key: bool = True) -> None:
        forks.check()
        self.location = location
        self._url = address_of(location)
        self.is_sqlite = self._url.drivername == "sqlite"
        #: The file or the address, with no password.
        self.name = str(self._url.database if self.is_sqlite else self._url.set(query={}))
        check_secret_key(location.secret_key, required=not self.is_sqlite)
        with forks.no_fork:
            self.engine = open_engine(self._url)
        self.executor = DatabaseExecutor(_THREADS)
        #: How async code does database work: `await db.run(job, *arguments, timeout=None)`.
        self.run = self.executor.run
        self._writing = threading.Lock()
        #: When this process last committed to SQLite, on `time.monotonic`.
        self.last_commit = -math.inf
        #: SQLite's connection for writes. It belongs to whoever holds `_writing`.
        self._writer: Connection | None = None
        self._unresponsive: set[object] = set()
        # SQLite's file locks belong to a process, so a connection that a child inherits corrupts
        # even the child's new ones. With PostgreSQL, two processes would share one session.
        forks.before_fork(self, Database._disconnect)
        try:
            self._migrate()
            if verify_key:
                self._verify_key()
        except BaseException:
            self.close()
            raise

    @cached_property
    def cipher(self) -> Cipher:
        return Cipher.of(self.location)

    @property
    def is_unresponsive(self) -> bool:
        """Whether a quick statement has been waiting for PostgreSQL's answer for some seconds."""
        return bool(self._unresponsive)

    @contextmanager
    def read(self, *, slow: bool = False) -> Iterator[Connection]:
        """A connection on which each statement sees what is committed. It waits for no writer.

        On PostgreSQL a statement gets a few seconds or, with `slow`, half a minute.
        """
        try:
            with forks.no_fork, self._connect(slow) as connection:
                yield connection
        except _FAILURES as error:
            raise self._translated(error) from None

    @contextmanager
    def write(self, lock: str | None = None) -> Iterator[Connection]:
        """One transaction, committed unless the block raises.

        Transactions that name the same `lock` run one at a time across all processes, so they
        may read a row and then change it. On SQLite all of them do.
        """
        try:
            with forks.no_fork:
                yield from self._on_sqlite() if self.is_sqlite else self._on_postgres(lock)
        except _FAILURES as error:
            raise self._translated(error) from None

    def lift_timeouts(self, connection: Connection) -> None:
        """Let this transaction take as long as it needs, as a migration or a copy may."""
        if not self.is_sqlite:
            self._watch(connection, math.inf)
            for name in ("statement", "lock", "idle_in_transaction_session"):
                connection.exec_driver_sql(f"SET LOCAL {name}_timeout = 0")

    def claim_key(self, connection: Connection) -> None:
        """Tie the database to this process's secret key, or raise if it is tied to another."""
        found = read_counter(connection, SECRET_KEY_COUNTER)
        if not found:
            set_counter(connection, SECRET_KEY_COUNTER, self.cipher.fingerprint)
        elif found != self.cipher.fingerprint:
            raise WrongSecretKeyError

    def close(self) -> None:
        self.executor.close()
        with forks.no_fork:
            self._disconnect()
            forks.forget(self)

    def _connect(self, slow: bool = False) -> Connection:
        connection = self.engine.connect()
        if not self.is_sqlite:
            self._watch(
                connection, STATEMENT_SECONDS + SILENCE_SECONDS if slow else SILENCE_SECONDS
            )
        return connection

    def _watch(self, connection: Connection, silence_limit: float) -> None:
        watched: Any = connection.connection.dbapi_connection
        watched.silence_limit = silence_limit
        watched.unresponsive = self._unresponsive if silence_limit == SILENCE_SECONDS else None

    def _disconnect(self) -> None:
        """Close every connection that is not in use. The next use opens new ones."""
        if self._writing.acquire(timeout=LOCK_SECONDS):
            self._drop_writer()
            self._writing.release()
        self.engine.dispose()

    def _on_sqlite(self) -> Iterator[Connection]:
        """A write transaction on one reused connection, which is cheaper than the pool's."""
        # Threads queue here, because SQLite waits for its own lock by sleeping and polling.
        while not self._writing.acquire(timeout=LOCK_SECONDS):
            # A queue that moves is no locked database, however long it is.
            if time.monotonic() - self.last_commit >= LOCK_SECONDS:
                raise self._translated(TimeoutError("database is locked"))
        try:
            connection = self._writer = self._writer or self.engine.connect()
            connection.begin()
            connection.connection.cursor().execute("BEGIN IMMEDIATE")
            yield connection
            connection.commit()
            self.last_commit = time.monotonic()
        except BaseException:
            self._drop_writer()
            raise
        finally:
            self._writing.release()

    def _drop_writer(self) -> None:
        """Rolls back whatever it has begun."""
        writer, self._writer = self._writer, None
        if writer:
            writer.close()

    def _on_postgres(self, lock: str | None) -> Iterator[Connection]:
        with self._connect() as connection:
            if lock is not None:
                number = zlib.crc32(f"atlas {lock}".encode(errors="replace"))
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({number})")
            yield connection
            connection.commit()

    def _migrate(self) -> None:
        with self.read() as connection:
            current = migrations.is_current(connection)
            if self.is_sqlite:
                _use_write_ahead_log(connection)
        if current:
            return
        with self.write() as connection:
            self.lift_timeouts(connection)
            if not self.is_sqlite:
                connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('atlas schema'))")
            if not migrations.is_current(connection):
                migrations.upgrade(connection)

    def _verify_key(self) -> None:
        with self.read() as connection:
            if read_counter(connection, SECRET_KEY_COUNTER):
                # A new file would stand in the way of the one that has to be restored.
                if not has_secret_key(self.location):
                    raise WrongSecretKeyError
                self.claim_key(connection)
                return
        # Replicas must agree from the start. A SQLite file is tied by its first stored key.
        if not self.is_sqlite:
            with self.write(SECRET_KEY_COUNTER) as connection:
                self.claim_key(connection)

    def _translated(self, error: Exception) -> StorageError:
        # Only the driver's first line: the rest may quote the statement's values.
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0].rstrip(".")
        cause = redact(cause, [self._url.password or ""])
        if isinstance(error, exc.IntegrityError | exc.DataError):
            return RowRefusedError(f"The database refused a row: {cause}.")
        check = "its disk has room and no other program locks it" if self.is_sqlite else "it is up"
        return StorageError(f"Cannot use the database {self.name}: {cause}. Check that {check}.")


def _use_write_ahead_log(connection: Connection) -> None:
    deadline = time.monotonic() + LOCK_SECONDS
    while True:
        try:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL").close()
            return
        except exc.OperationalError as error:
            # When two processes switch together, SQLite fails one of them without waiting.
            if "locked" not in str(error.orig) or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
