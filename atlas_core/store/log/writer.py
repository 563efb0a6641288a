"""Takes events off the request path, and writes them in batches from a thread of its own."""

import atexit
import logging
import secrets
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from sqlalchemy import Connection

from atlas_core.errors import StorageError
from atlas_core.events import Event
from atlas_core.store.database import Database, RowRefusedError
from atlas_core.store.log.batches import Batch
from atlas_core.store.log.encoding import Values, encode
from atlas_core.store.statements import insert_into
from atlas_core.store.tables.log import BATCHES

logger = logging.getLogger("atlas")

#: Rows that wait in memory while the database is out of use. Later ones are dropped.
CAPACITY = 200_000
_INTERVAL = 0.4
_BATCH_ROWS = 4096
_PATIENCE = 15.0


@dataclass(frozen=True, slots=True, kw_only=True)
class RowsDropped(Event):
    """Marks a gap in the log."""

    type: ClassVar[str] = "log"
    logged = ("rows",)

    rows: int


class LogWriter:
    """A listener. A locked, full or absent database delays its rows, and fails no caller."""

    def __init__(self, db: Database, *, capacity: int = CAPACITY) -> None:
        #: Rows lost so far, to a full queue or because they could not be stored.
        self.dropped = 0
        #: Why rows are waiting; None while the database takes them.
        self.failure: StorageError | None = None
        self._db = db
        self._capacity = capacity
        self._queue: deque[Event] = deque()
        # Batches that are not yet known to be committed, with their numbers.
        self._unwritten: deque[tuple[int, Sequence[Values]]] = deque()
        self._id = secrets.token_hex(8)
        self._numbered = 0
        self._reported = 0
        self._flushes: deque[threading.Event] = deque()
        self._wake = threading.Event()
        self._closed = False

        with db.read() as connection:
            statement = insert_into(connection, BATCHES)
        self._claim = statement.on_conflict_do_update(
            index_elements=[BATCHES.c.writer],
            set_={"number": statement.excluded.number, "time": statement.excluded.time},
            where=BATCHES.c.number < statement.excluded.number,
        ).returning(BATCHES.c.number)

        self._thread = threading.Thread(target=self._run, name="atlas-log", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def __call__(self, event: Event) -> None:
        if event.type is not None:
            if len(self._queue) < self._capacity:
                self._queue.append(event)
            else:
                self.dropped += 1

    @property
    def waiting(self) -> int:
        """Rows that are not written yet."""
        return len(self._queue) + sum(len(rows) for _, rows in tuple(self._unwritten))

    def flush(self, timeout: float = _PATIENCE) -> bool:
        """Wait for the events so far to be committed. False if the database did not take them."""
        if self._closed:
            return not self.waiting
        tried = threading.Event()
        self._flushes.append(tried)
        self._wake.set()
        return tried.wait(timeout) and self.failure is None

    def close(self, timeout: float = _PATIENCE) -> None:
        """Write out what waits, and stop."""
        if self._closed:
            return
        self._closed = True
        atexit.unregister(self.close)
        self._wake.set()
        self._thread.join(timeout)
        if lost := self.waiting:
            self.dropped += lost
            logger.error("%d rows of the log were not written. %s", lost, self.failure or "")

    def _run(self) -> None:
        last_round = False
        while not last_round:
            self._wake.wait(_INTERVAL)
            self._wake.clear()
            last_round = self._closed
            flushes = [self._flushes.popleft() for _ in range(len(self._flushes))]
            try:
                self._write_waiting()
                self.failure = None
            except StorageError as error:
                if self.failure is None:
                    logger.warning("The log's rows are waiting in memory. %s", error)
                self.failure = error
            for tried in flushes:
                tried.set()

    def _write_waiting(self) -> None:
        self._write_unwritten()
        # Only those that wait now, or a steady stream would keep a flush from ever ending.
        left = len(self._queue)
        while left:
            size = min(left, _BATCH_ROWS)
            left -= size
            self._write([self._queue.popleft() for _ in range(size)])
        if lost := self.dropped - self._reported:
            self._reported += lost
            message = f"{lost:,} rows were dropped, because the database could not take them."
            logger.error("The log has a gap. %s", message)
            self._write([RowsDropped(time=time.time(), kind="dropped", message=message, rows=lost)])

    def _write(self, events: Sequence[Event]) -> None:
        rows = []
        for event in events:
            try:
                rows.append(encode(event))
            except Exception:
                self._drop_bad_row()
        if rows:
            self._enqueue(rows)
            self._write_unwritten()

    def _enqueue(self, rows: Sequence[Values]) -> None:
        self._numbered += 1
        self._unwritten.append((self._numbered, rows))

    def _write_unwritten(self) -> None:
        while self._unwritten:
            number, rows = self._unwritten[0]
            try:
                batch = Batch(rows)
                with self._db.write() as connection:
                    if self._is_new(connection, number):
                        batch.write(connection)
            except Exception as error:
                if isinstance(error, StorageError) and not isinstance(error, RowRefusedError):
                    raise
                self._split_first()
            else:
                self._unwritten.popleft()

    def _is_new(self, connection: Connection, number: int) -> bool:
        """False for a batch that was committed, though its connection broke before saying so."""
        claim = {"writer": self._id, "number": number, "time": time.time()}
        return connection.scalar(self._claim, claim) is not None

    def _split_first(self) -> None:
        """Halve a refused batch, until the row at fault stands alone."""
        (_, refused), *others = self._unwritten
        self._unwritten.clear()
        half = len(refused) // 2
        if not half:
            self._drop_bad_row()
        for rows in [refused[:half], refused[half:]] if half else []:
            self._enqueue(rows)
        for _, rows in others:
            self._enqueue(rows)

    def _drop_bad_row(self) -> None:
        self.dropped += 1
        logger.exception("An event could not be stored in the log.")
