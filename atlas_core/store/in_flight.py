"""Shares each process's attempts in flight and queued calls, which the log gets only afterwards."""

import math
import secrets
import time
from collections.abc import Callable, Mapping

from sqlalchemy import ColumnElement, delete, func, insert, select

from atlas_core.resilience.models import InFlight
from atlas_core.store.database import Database
from atlas_core.store.tables.in_flight import IN_FLIGHT

#: A process writes at most this often.
WRITE_SECONDS = 0.9
#: A row that is not written again for this long belongs to a process that has ended.
EXPIRY_SECONDS = 5.0
# Callers may name any model, so only those with the longest waits are shared.
_MOST_MODELS = 50


class InFlightPublisher:
    """One for each process. It writes nothing while the process is idle."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._process = secrets.token_hex(8)
        self._has_rows = False
        self._written_at = -math.inf

    def publish(
        self, in_flight: Mapping[str, InFlight], is_scripted: Callable[[str], bool], now: float
    ) -> None:
        """Replace this process's rows, if that is due. It blocks: call it from a thread."""
        if not (in_flight or self._has_rows) or time.monotonic() < self._written_at + WRITE_SECONDS:
            return
        rows = [
            {
                "process": self._process,
                "model": model,
                "traffic": "sandbox" if is_scripted(model) else "live",
                "attempts": each.count,
                "oldest_wait": each.oldest_wait,
                "queued": each.queued,
                "longest_queued": each.longest_queued,
                "time": now,
            }
            for model, each in _longest_wait_first(in_flight)[:_MOST_MODELS]
        ]
        own = IN_FLIGHT.c.process == self._process
        with self._db.write("in_flight") as connection:
            connection.execute(delete(IN_FLIGHT).where(own | ~_is_fresh(now)))
            if rows:
                connection.execute(insert(IN_FLIGHT), rows)
        self._has_rows, self._written_at = bool(rows), time.monotonic()


def read_in_flight(db: Database, traffic: str, now: float) -> dict[str, InFlight]:
    """All processes' attempts and queued calls by "provider/model", the longest wait first."""
    row = IN_FLIGHT.c
    attempts = func.sum(row.attempts), func.max(row.oldest_wait)
    queue = func.sum(row.queued), func.max(row.longest_queued)
    query = select(row.model, *attempts, *queue).where(row.traffic == traffic, _is_fresh(now))
    with db.read() as connection:
        found = {
            model: InFlight(int(count), oldest, int(queued), longest)
            for model, count, oldest, queued, longest in connection.execute(
                query.group_by(row.model)
            )
        }
    return dict(_longest_wait_first(found))


def _longest_wait_first(in_flight: Mapping[str, InFlight]) -> list[tuple[str, InFlight]]:
    return sorted(
        in_flight.items(), key=lambda item: -max(item[1].oldest_wait, item[1].longest_queued)
    )


def _is_fresh(now: float) -> ColumnElement[bool]:
    # A time far ahead dates from before a step of the clock.
    return IN_FLIGHT.c.time.between(now - EXPIRY_SECONDS, now + EXPIRY_SECONDS)
