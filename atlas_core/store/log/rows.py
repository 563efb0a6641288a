"""The log's rows themselves, a page at a time and by key."""

from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from sqlalchemy import Row, bindparam, select

from atlas_core.records.log import MICROSECONDS, REQUEST_ROWS, LogRow, Position, Total
from atlas_core.records.log_filter import END_OF_TIME, LogFilter
from atlas_core.store.database import Database
from atlas_core.store.log import ranges
from atlas_core.store.log.encoding import NANODOLLARS
from atlas_core.store.log.filters import conditions, is_problem
from atlas_core.store.tables.log import EVENTS

StoredRow = Row[*tuple[Any, ...]]

_PAGE = 2000


def newest(db: Database, wanted: LogFilter, *, limit: int = 100) -> list[LogRow]:
    found = chain.from_iterable(rows for rows, _ in walk(db, wanted, limit, backwards=True))
    return list(map(log_row, islice(found, limit)))


def scan(db: Database, wanted: LogFilter) -> Iterator[LogRow]:
    """Every wanted row, oldest first. It holds no connection between pages."""
    pages = walk(db, wanted, _PAGE, backwards=False)
    return map(log_row, chain.from_iterable(rows for rows, _ in pages))


def request_rows(db: Database, run_id: str) -> list[LogRow]:
    """One request's events, of any traffic, oldest first."""
    return newest(db, LogFilter(run_id=run_id, traffic=()), limit=REQUEST_ROWS)[::-1]


def rows_at(db: Database, wanted: LogFilter, times: Collection[float]) -> list[LogRow]:
    """The wanted rows at exactly these times, such as totals' `last_seen`, oldest first."""
    at = EVENTS.c.time.in_([round(each * MICROSECONDS) for each in times])
    query = select(EVENTS).where(at, *conditions(wanted, EVENTS)).order_by(EVENTS.c.time)
    with db.read(slow=True) as connection:
        return [log_row(row) for row in connection.execute(query)]


def row_with_id(db: Database, row_id: int) -> LogRow | None:
    with db.read(slow=True) as connection:
        row = connection.execute(select(EVENTS).where(EVENTS.c.id == row_id)).first()
    return None if row is None else log_row(row)


def walk(
    db: Database,
    wanted: LogFilter,
    size: int,
    *,
    backwards: bool,
    at: Position | None = None,
    counted: Sequence[Total] = (),
) -> Iterator[tuple[Sequence[StoredRow], Position]]:
    """Pages of rows beyond `at`, each with the position up to which the log has been read."""
    when, number = EVENTS.c.time, EVENTS.c.id
    edge, edge_id = bindparam("edge", type_=when.type), bindparam("id", type_=when.type)
    query = select(EVENTS).where(*conditions(wanted, EVENTS)).limit(size)
    end = bindparam("end", type_=when.type)
    if backwards:
        query = query.where(when.between(end, edge), (when < edge) | (number < edge_id))
        query = query.order_by(when.desc(), number.desc())
    else:
        query = query.where(when.between(edge, end), (when > edge) | (number > edge_id))
        query = query.order_by(when, number)
    among_problems = query.where(is_problem(EVENTS))

    since, until = wanted.span
    if at is not None:
        # No row has the id 0, so such a position lies before all the rows of its instant.
        until = min(until, at.microseconds + (at.id > 0))
    planned = ranges.plan(db, wanted, since, until, backwards=backwards, counted=counted)
    for first, last, only_problems in planned:
        asked = among_problems if only_problems else query
        position = Position(last, END_OF_TIME) if backwards else Position(first, 0)
        position = min(position, at or position)
        while True:
            values = {"edge": position[0], "id": position[1], "end": first if backwards else last}
            with db.read(slow=True) as connection:
                rows = connection.execute(asked, values).all()
            if len(rows) < size:
                yield rows, Position(first, 0)
                break
            position = Position(rows[-1].time, rows[-1].id)
            yield rows, position


def log_row(row: StoredRow) -> LogRow:
    values = row._asdict()
    values["time"] /= MICROSECONDS
    values["cost"] = None if values.pop("unpriced") else Decimal(values["cost"]) / NANODOLLARS
    values["rescued"] = bool(values["rescued"])
    return LogRow(**values)
