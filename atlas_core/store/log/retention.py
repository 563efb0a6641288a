"""Removes what is past its retention, in batches small enough to hold up no other writer."""

import threading
import time
from collections.abc import Iterator

from sqlalchemy import ColumnElement, Table, delete, select, tuple_

from atlas_core.common.durations import DAY, MINUTE
from atlas_core.records.log import MICROSECONDS
from atlas_core.settings import RetentionSettings
from atlas_core.store.counters import read_counter, set_counter
from atlas_core.store.database import Database
from atlas_core.store.leases import Lease
from atlas_core.store.log import rollups
from atlas_core.store.log.coverage import MINUTES_KEPT_SINCE, ROWS_KEPT_SINCE
from atlas_core.store.settings import SettingsHistory
from atlas_core.store.tables.log import BATCHES, EVENTS

_BATCH_ROWS = 1000
#: For older spans, charts finer than an hour are counted from the rows.
MINUTE_DAYS = 2
#: A writer that has been silent this long has no batch left to repeat.
_WRITER_DAYS = 30
_INTERVAL = 600.0
_WORK_SECONDS = 0.25
# Lets other processes, which poll for SQLite's lock, have their turn.
_PAUSE = 0.02


class Pruner:
    """Of all the pruners on a database, one works. Spend, settings and chats are never touched."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._lease = Lease(db, "pruning", seconds=60.0)
        self._due = 0.0
        self._applied: RetentionSettings | None = None

    def run(
        self, retention: RetentionSettings, *, now: float, stop: threading.Event | None = None
    ) -> int:
        """Prune for a moment if it is due, and return the rows removed. Call it often."""
        if now < self._due and retention == self._applied:
            return 0
        self._due, self._applied = now + _INTERVAL, retention
        retention = self._at_least_saved(retention)
        overdue = [stale for stale in _stale(retention, now) if self._exists(*stale)]
        if not overdue or not self._lease.acquire(now):
            return 0
        self._advance_cutoffs(retention, now)
        stop = stop or threading.Event()
        deadline = time.monotonic() + _WORK_SECONDS
        removed = 0
        for table, condition in overdue:
            while count := self._remove_batch(table, condition):
                removed += count
                if stop.wait(_PAUSE) or time.monotonic() > deadline:
                    self._due = now
                    return removed
        self._lease.release()
        return removed

    def _at_least_saved(self, own: RetentionSettings) -> RetentionSettings:
        """A script with settings of its own must not delete what the saved ones keep."""
        latest = SettingsHistory(self._db).recent(1)
        saved = latest[0].settings.retention if latest else own
        return RetentionSettings(
            detail_days=max(own.detail_days, saved.detail_days),
            aggregate_days=max(own.aggregate_days, saved.aggregate_days),
        )

    def _exists(self, table: Table, condition: ColumnElement[bool]) -> bool:
        with self._db.read() as connection:
            return connection.execute(select(table).where(condition).limit(1)).first() is not None

    def _advance_cutoffs(self, retention: RetentionSettings, now: float) -> None:
        """Record them before any row is deleted, so that no query reads a partly deleted bucket."""
        marks = {
            ROWS_KEPT_SINCE: _before(now, retention.detail_days),
            MINUTES_KEPT_SINCE: _before(now, min(MINUTE_DAYS, retention.detail_days)),
        }
        with self._db.write() as connection:
            for name, since in marks.items():
                set_counter(connection, name, max(since, read_counter(connection, name)))

    def _remove_batch(self, table: Table, condition: ColumnElement[bool]) -> int:
        key = list(table.primary_key)
        batch = select(*key).where(condition).limit(_BATCH_ROWS)
        with self._db.write() as connection:
            return connection.execute(delete(table).where(tuple_(*key).in_(batch))).rowcount


def _before(now: float, days: int) -> int:
    return max(int(now) - days * DAY, 0)


def _stale(retention: RetentionSettings, now: float) -> Iterator[tuple[Table, ColumnElement[bool]]]:
    yield EVENTS, EVENTS.c.time < _before(now, retention.detail_days) * MICROSECONDS
    # Rows are found through the counts, so the counts last at least as long.
    lasting = max(retention.aggregate_days, retention.detail_days)
    for rollup in (rollups.COUNTS, rollups.USER_COUNTS, rollups.GUARD_COUNTS, rollups.LATENCIES):
        for grain in rollup.grains:
            days = min(MINUTE_DAYS, retention.detail_days) if grain == MINUTE else lasting
            columns = rollup.table.c
            yield (
                rollup.table,
                (columns.grain == grain) & (columns.start <= _before(now, days) - grain),
            )
    yield BATCHES, BATCHES.c.time < _before(now, _WRITER_DAYS)
