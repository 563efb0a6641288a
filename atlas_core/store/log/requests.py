"""The requests that have a matching event, each once, a page at a time.

No table holds requests. The matching events are read newest first, one rank after another, and a
request is listed where the event that stands for it comes up. So a page needs no memory of the
pages before it.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Select, and_, bindparam, case, cast, func, select

from atlas_core.records.log import (
    ENDING_TYPES,
    MICROSECONDS,
    NOT_FAILURES,
    LogRow,
    Position,
    RequestCursor,
    RequestPage,
    RequestSummary,
    Total,
)
from atlas_core.records.log_filter import LogFilter
from atlas_core.store.database import Database
from atlas_core.store.log.encoding import NANODOLLARS
from atlas_core.store.log.filters import conditions, is_estimate
from atlas_core.store.log.rows import StoredRow, log_row, walk
from atlas_core.store.tables.log import EVENTS

_FAILED, _TROUBLED, _FINE = range(3)
#: Their kinds name a cause or an action, and nothing went wrong.
_ROUTINE_TYPES = ("compaction", "action")


class _Part(NamedTuple):
    """The sums of those of a request's events that share the first five fields."""

    type: str
    kind: str
    model: str
    purpose: str
    agent: str
    #: The highest id among those that the filter lets through.
    last_match: int | None
    events: int
    last: int
    duration: float | None
    cost: int
    unpriced: int
    estimated: int


_MEASURES = (
    func.count(),
    func.max(EVENTS.c.time),
    func.sum(EVENTS.c.duration),
    cast(func.sum(EVENTS.c.cost), BigInteger),
    func.sum(EVENTS.c.unpriced),
    func.max(case((is_estimate(), 1), else_=0)),
)


@dataclass(frozen=True)
class RequestList:
    wanted: LogFilter
    #: The wanted events, by type and kind at least. Later ones are left out, so that the list
    #: agrees with these counts.
    counted: Sequence[Total]
    #: First the requests that failed, then those with any other problem. Else only by time.
    problems_first: bool

    def page(
        self, db: Database, start: RequestCursor | None, *, limit: int, seconds: float
    ) -> RequestPage:
        """After `seconds` it stops looking, and the page may be short."""
        deadline = time.monotonic() + seconds
        listed: list[RequestSummary] = []
        last = None
        for rank, events, reached in self._events(db, start or RequestCursor(0), limit + 1):
            parts = self._parts(db, {event.run_id for event in events} - {""})
            for event in events:
                own = parts.get(event.run_id, ())
                if self._stands_for(event, own, rank):
                    if len(listed) == limit:
                        return RequestPage(listed, last)
                    listed.append(_summary(log_row(event), own))
                    last = RequestCursor(rank, Position(event.time, event.id))
            if reached and time.monotonic() > deadline:
                return RequestPage(listed, RequestCursor(rank, reached))
        return RequestPage(listed, None)

    def _rank(self, event: Total | StoredRow | _Part) -> int:
        return _severity(event) if self.problems_first else _FINE

    def _events(
        self, db: Database, start: RequestCursor, size: int
    ) -> Iterator[tuple[int, list[StoredRow], Position | None]]:
        """Batches of one rank's events, with how far it is read; None once it is read through."""
        by_rank: defaultdict[int, list[Total]] = defaultdict(list)
        for total in self.counted:
            by_rank[self._rank(total)].append(total)
        for rank in sorted(rank for rank in by_rank if rank >= start.rank):
            own = by_rank[rank]
            first, last = _extent(own)
            wanted = self.wanted.replace(
                types=tuple({total.type for total in own}),
                kinds=tuple({total.kind for total in own}),
                since=first / MICROSECONDS,
                until=(last + 1) / MICROSECONDS,
            )
            at = start.before if rank == start.rank else None
            batch: list[StoredRow] = []
            for rows, reached in walk(db, wanted, size, backwards=True, at=at, counted=own):
                batch += rows
                if len(batch) >= size:
                    yield rank, batch, reached
                    batch = []
            yield rank, batch, None

    def _parts(self, db: Database, run_ids: set[str]) -> dict[str, list[_Part]]:
        parts: defaultdict[str, list[_Part]] = defaultdict(list)
        if run_ids:
            with db.read(slow=True) as connection:
                for run_id, *part in connection.execute(self._sums, {"ids": list(run_ids)}).all():
                    parts[run_id].append(_Part(*part))
        return parts

    @cached_property
    def _sums(self) -> Select[*tuple[Any, ...]]:
        """A request's id and a `_Part`, oldest first. An agent's run may have thousands of rows."""
        row = EVENTS.c
        matches = and_(row.time.between(*_extent(self.counted)), *conditions(self.wanted, EVENTS))
        group = (row.run_id, row.type, row.kind, row.model, row.purpose, row.agent)
        return (
            select(*group, func.max(case((matches, row.id))), *_MEASURES)
            .where(row.run_id.in_(bindparam("ids", expanding=True)))
            .group_by(*group)
            .order_by(func.min(row.time))
        )

    def _stands_for(self, event: StoredRow, parts: Sequence[_Part], rank: int) -> bool:
        matching = [(self._rank(part), -part.last_match) for part in parts if part.last_match]
        return (rank, -event.id) == min(matching) if matching else rank == self._rank(event)


def _extent(counted: Sequence[Total]) -> tuple[int, int]:
    first, last = min(t.first_seen for t in counted), max(t.last_seen for t in counted)
    return round(first * MICROSECONDS), round(last * MICROSECONDS)


def _severity(event: Total | StoredRow | _Part) -> int:
    if event.kind in NOT_FAILURES or event.type in _ROUTINE_TYPES:
        return _FINE
    return _FAILED if event.type in ENDING_TYPES else _TROUBLED


def _summary(event: LogRow, parts: Sequence[_Part]) -> RequestSummary:
    attempts = [part for part in parts if part.type == "attempt" and part.purpose != "probe"]
    endings = [part for part in parts if part.type == "run"] or [
        part for part in parts if part.type == "call" and not part.agent
    ]
    answered = [part for part in attempts if part.kind == "ok"] or attempts
    if endings:
        outcome = max(endings, key=lambda part: part.last).kind
        duration = sum(part.duration or 0 for part in endings)
    elif any(part.agent for part in parts) or attempts:
        outcome, duration = None, None
    else:
        outcome, duration = event.kind, event.duration
    return RequestSummary(
        event=event,
        outcome=outcome,
        problems=tuple(dict.fromkeys(p.kind for p in parts if _severity(p) == _TROUBLED)),
        model=max(answered, key=lambda part: part.last).model if answered else event.model,
        attempts=sum(part.events for part in attempts),
        duration=duration,
        cost=Decimal(sum(part.cost for part in parts)) / NANODOLLARS,
        unpriced=sum(part.unpriced for part in parts),
        estimated=any(part.estimated for part in parts),
    )
