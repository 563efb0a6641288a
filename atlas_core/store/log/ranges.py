"""The time ranges that hold matching rows. Reading only those needs no index for each filter."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, case, func, select

from atlas_core.common.durations import DAY, HOUR
from atlas_core.records.log import MICROSECONDS, Total
from atlas_core.records.log_filter import LogFilter
from atlas_core.store.database import Database
from atlas_core.store.log import rollups
from atlas_core.store.log.filters import conditions, is_problem
from atlas_core.store.log.totals import totals
from atlas_core.store.tables.log import COUNTS, EVENTS

#: Ranges are joined while they hold about this many rows, or where only problems are read.
_RANGE_ROWS, _PROBLEM_RANGE_ROWS = 1000, 10_000
_EXTENT = select(
    *(
        select(end(column)).scalar_subquery()
        for column in (EVENTS.c.time, EVENTS.c.id)
        for end in (func.min, func.max)
    )
)


class TimeRange(NamedTuple):
    """In microseconds, both ends included."""

    first: int
    last: int
    #: No matching row is "ok", so the much smaller index of problems finds them all.
    only_problems: bool = False


def plan(
    db: Database,
    wanted: LogFilter,
    since: int,
    until: int,
    *,
    backwards: bool,
    counted: Sequence[Total] = (),
) -> Iterator[TimeRange]:
    """The ranges to read, in order, from `since` to just before `until`.

    A caller that has `counted` the wanted rows may spare the search in the rollups.
    """
    with db.read(slow=True) as connection:
        oldest, newest, first_id, last_id = connection.execute(_EXTENT).one()
    if oldest is None:
        return
    since, order = max(since, oldest), -1 if backwards else 1
    rows = _PROBLEM_RANGE_ROWS if wanted.only_problems else _RANGE_ROWS
    short = (newest - oldest) * rows // (last_id - first_id + 1)
    known = _of_totals(counted)
    exact = all(last - first <= max(short, HOUR * MICROSECONDS) for first, last, _ in known)
    found: Iterable[TimeRange]
    if wanted.run_id is not None:
        found = [TimeRange(since, until)]
    elif known and (exact or wanted.user or wanted.only_failed_endings):
        found = known[::order]
    elif wanted.user:
        found = _days_of_user(db, wanted, since, until)[::order]
    else:
        found = _hours(db, wanted, since, until, backwards=backwards)
    inside = (
        TimeRange(max(first, since), min(last, until - 1), only_problems)
        for first, last, only_problems in found
        if first < until and last >= since
    )
    yield from _joined(inside, short)


def _joined(ranges: Iterator[TimeRange], longest: int) -> Iterator[TimeRange]:
    """In a quiet log, reading across the gaps is quicker than a query for each range."""
    if (held := next(ranges, None)) is None:
        return
    for each in ranges:
        first, last = min(held.first, each.first), max(held.last, each.last)
        if last - first <= longest:
            held = TimeRange(first, last, held.only_problems and each.only_problems)
        else:
            yield held
            held = each
    yield held


def _of_totals(found: Iterable[Total]) -> list[TimeRange]:
    """Where the rows of these totals are, oldest first. Ranges that overlap are joined."""
    ranges: list[TimeRange] = []
    for first, last in sorted((total.first_seen, total.last_seen) for total in found):
        each = TimeRange(round(first * MICROSECONDS), round(last * MICROSECONDS))
        if ranges and each.first <= ranges[-1].last:
            ranges[-1] = TimeRange(ranges[-1].first, max(each.last, ranges[-1].last))
        else:
            ranges.append(each)
    return ranges


def _days_of_user(db: Database, wanted: LogFilter, since: int, until: int) -> list[TimeRange]:
    whole_days = wanted.within(rollups.USER_COUNTS.dimensions).replace(
        since=since // MICROSECONDS // DAY * DAY, until=(until // MICROSECONDS // DAY + 1) * DAY
    )
    return _of_totals(totals(db, whole_days, step=DAY))


def _hours(
    db: Database, wanted: LogFilter, since: int, until: int, *, backwards: bool
) -> Iterator[TimeRange]:
    start = COUNTS.c.start
    only_problems = func.min(case((is_problem(COUNTS), 1), else_=0))
    query = (
        select(start, func.min(COUNTS.c.first_seen), func.max(COUNTS.c.last_seen), only_problems)
        .where(COUNTS.c.grain == HOUR, start.between(bindparam("first"), bindparam("last")))
        .where(*conditions(wanted.within(rollups.COUNTS.dimensions), COUNTS))
        .group_by(start)
        .order_by(start.desc() if backwards else start)
        .limit(24)
    )
    span = {"first": since // MICROSECONDS // HOUR * HOUR, "last": until // MICROSECONDS}
    while True:
        with db.read(slow=True) as connection:
            hours = connection.execute(query, span).all()
        if not hours:
            return
        yield from (TimeRange(first, last, bool(only)) for _, first, last, only in hours)
        span |= {"last": hours[-1].start - 1} if backwards else {"first": hours[-1].start + 1}
