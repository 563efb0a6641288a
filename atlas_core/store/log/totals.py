"""Counts, spend, latencies and groups of errors, added up in SQL from the rollups."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any, Literal

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    Table,
    bindparam,
    cast,
    func,
    literal_column,
    select,
    union_all,
)

from atlas_core.records.histogram import Histogram, bin_of
from atlas_core.records.log import GUARD_TYPES, MICROSECONDS, TIMED_TYPES, ErrorGroup, Total
from atlas_core.records.log_filter import LogFilter
from atlas_core.store.counters import read_counter
from atlas_core.store.database import Database
from atlas_core.store.log import rollups
from atlas_core.store.log.coverage import Piece, cover
from atlas_core.store.log.encoding import NANODOLLARS
from atlas_core.store.log.filters import conditions, is_estimate, is_problem
from atlas_core.store.log.rollups import SUMS, Rollup
from atlas_core.store.tables.log import EVENTS

ERROR_COLUMNS = ("pattern", "type", "kind", "model")

#: A counter that the migration set, in Unix seconds.
_ESTIMATES_SINCE = "spend_estimates_since"
_ATTEMPTS = EVENTS.c.type == "attempt"


def totals(
    db: Database, wanted: LogFilter, *, by: Sequence[str] = (), step: int | None = None
) -> list[Total]:
    """The sums for each combination of the columns `by` and, with `step`, for each bucket.

    Buckets start at multiples of `step` seconds, and those with no rows are left out.
    """
    candidates = [rollups.COUNTS, rollups.USER_COUNTS] if wanted.user else [rollups.COUNTS]
    return _totals(db, wanted, _having(candidates, {*wanted.columns, *by}), by, step)


def names(db: Database, wanted: LogFilter, by: Sequence[str]) -> set[tuple[str, ...]]:
    """The combinations of the columns `by` that occur. It is quicker than their `totals`."""
    usable = _having([rollups.COUNTS], {*wanted.columns, *by})
    with db.read(slow=True) as connection:
        queries = [
            select(*_group(piece.table, by, None)).where(*piece.conditions).distinct()
            for piece in cover(connection, wanted, usable, None)
        ]
        return {tuple(row) for query in queries for row in connection.execute(query)}


def totals_in_ranges(
    db: Database,
    wanted: LogFilter,
    ranges: Iterable[tuple[int, int, bool]],
    *,
    by: Sequence[str],
    step: int,
) -> Iterator[tuple[int, list[Total]]]:
    """Like `totals`, from the rows of one `TimeRange` after another, each with its start."""
    first, last = (bindparam(name, type_=BigInteger) for name in ("first", "last"))
    among_all = [EVENTS.c.time.between(first, last), *conditions(wanted, EVENTS)]
    queries = {
        False: _summed([Piece(EVENTS, among_all)], by, step),
        True: _summed([Piece(EVENTS, [*among_all, is_problem(EVENTS)])], by, step),
    }
    for start, end, only_problems in ranges:
        with db.read(slow=True) as connection:
            found = _read(connection, queries[only_problems], first=start, last=end)
        yield start, found


def totals_of_users(
    db: Database, any_of: Sequence[LogFilter], *, by: Sequence[str], more_than: int
) -> list[Total]:
    """By user and `by`, for those with `more_than` rows. It reads rows, so keep the span short."""
    with db.read(slow=True) as connection:
        pieces = [piece for wanted in any_of for piece in cover(connection, wanted, (), None)]
        sums = _summed(pieces, ("user", *by), None).cte()
        frequent = _sum(sums.c["count"]) > _number(more_than)
        users = select(sums.c.user).group_by(sums.c.user).having(frequent)
        return _read(connection, select(sums).where(sums.c.user.in_(users)))


def spend(
    db: Database, wanted: LogFilter, *, by: Sequence[str] = (), step: int | None = None
) -> list[Total]:
    """Like `totals` for attempts, from tables that are never pruned."""
    wanted = wanted.replace(types=())
    return _totals(db, wanted, _having(rollups.SPEND, {*wanted.columns, *by}), by, step, _ATTEMPTS)


def estimated_spend(
    db: Database, wanted: LogFilter, *, by: Sequence[str] = (), step: int | None = None
) -> list[Total]:
    """The part of `spend` that Atlas estimated, because the provider's usage never arrived."""
    wanted = wanted.replace(types=())
    usable = _having([rollups.SPEND_ESTIMATES], {*wanted.columns, *by})
    return _totals(db, wanted, usable, by, step, _ATTEMPTS & is_estimate())


def estimates_known_since(db: Database) -> float:
    """Before this time, an earlier version pruned the rows that said which costs were estimates."""
    with db.read() as connection:
        return read_counter(connection, _ESTIMATES_SINCE)


def guard_totals(db: Database, wanted: LogFilter) -> list[Total]:
    """The wanted loops and budget events, by type, kind, agent and detail."""
    types = tuple(name for name in wanted.types or GUARD_TYPES if name in GUARD_TYPES)
    if not types:
        return []
    # None of them is "ok", and saying so lets the index of problems find their rows.
    wanted, by = wanted.replace(types=types, failed=True), ("type", "kind", "agent", "detail")
    return _totals(db, wanted, _having([rollups.GUARD_COUNTS], wanted.columns), by, None)


def latencies(
    db: Database,
    wanted: LogFilter,
    *,
    measure: Literal["duration", "first_token"] = "duration",
    by: Sequence[str] = (),
    step: int | None = None,
) -> dict[tuple[Any, ...], Histogram]:
    """Successes only. A key holds the bucket's start, with `step`, and the values of `by`."""
    wanted = wanted.replace(types=wanted.types or TIMED_TYPES, kinds=(), failed=False)
    usable = _having([rollups.LATENCIES], {*wanted.columns, *by})
    bins: defaultdict[tuple[Any, ...], Counter[int]] = defaultdict(Counter)
    with db.read(slow=True) as connection:
        for piece in cover(connection, wanted, usable, step):
            columns = piece.table.c
            group = _group(piece.table, by, step)
            if piece.table is EVENTS:
                measured = columns[measure].is_not(None) & (columns.kind == "ok")
                measured &= columns.purpose != "probe"
                query = select(*group, columns[measure]).where(*piece.conditions, measured)
                for *key, seconds in connection.execute(query):
                    bins[tuple(key)][bin_of(seconds)] += 1
            else:
                query = (
                    select(*group, columns.bin, _sum(columns["count"]))
                    .where(*piece.conditions, columns.measure == measure)
                    .group_by(*group, columns.bin)
                )
                for *key, number, count in connection.execute(query):
                    bins[tuple(key)][number] += count
    return {key: Histogram(counts) for key, counts in bins.items()}


def error_groups(db: Database, wanted: LogFilter, *, limit: int = 50) -> list[ErrorGroup]:
    """The largest first. By default of attempts and tools, whose errors a call repeats."""
    errors = wanted.replace(types=wanted.types or ("attempt", "tool"), failed=True)
    return grouped_errors(db, totals(db, errors, by=ERROR_COLUMNS), limit=limit)


def grouped_errors(db: Database, errors: Iterable[Total], *, limit: int = 50) -> list[ErrorGroup]:
    """The groups of errors that are counted by `ERROR_COLUMNS` at least, the largest first."""
    parts: defaultdict[tuple[int, str, str], list[Total]] = defaultdict(list)
    for total in errors:
        parts[total.pattern, total.type, total.kind].append(total)
    largest = sorted(parts, key=lambda key: -sum(part.count for part in parts[key]))[:limit]
    last_seen = {key: max(part.last_seen for part in parts[key]) for key in largest}

    examples = select(
        EVENTS.c.time, EVENTS.c.pattern, EVENTS.c.type, EVENTS.c.kind, EVENTS.c.message
    )
    times = [round(time * MICROSECONDS) for time in last_seen.values()]
    with db.read(slow=True) as connection:
        rows = connection.execute(examples.where(EVENTS.c.time.in_(times))).all()
    messages = {(row.pattern, row.type, row.kind): row.message for row in sorted(rows)}
    return [
        ErrorGroup(
            *key,
            models=_most_affected(parts[key]),
            message=messages.get(key, ""),
            count=sum(part.count for part in parts[key]),
            first_seen=min(part.first_seen for part in parts[key]),
            last_seen=last_seen[key],
        )
        for key in largest
    ]


def _most_affected(errors: Iterable[Total]) -> tuple[str, ...]:
    counts: Counter[str] = Counter()
    for total in errors:
        counts[total.model] += total.count
    return tuple(model for model, _ in counts.most_common() if model)


def _having(candidates: Sequence[Rollup], columns: set[str]) -> list[Rollup]:
    return [rollup for rollup in candidates if columns <= set(rollup.dimensions)]


def _totals(
    db: Database,
    wanted: LogFilter,
    usable: Sequence[Rollup],
    by: Sequence[str],
    step: int | None,
    of_rows: ColumnElement[bool] | None = None,
) -> list[Total]:
    """`of_rows` picks those of the log's rows that the rollups hold, if they do not hold all."""
    with db.read(slow=True) as connection:
        pieces = cover(connection, wanted, usable, step)
        return _read(connection, _summed(pieces, by, step, of_rows)) if pieces else []


def _summed(
    pieces: Sequence[Piece],
    by: Sequence[str],
    step: int | None,
    of_rows: ColumnElement[bool] | None = None,
) -> Select[*tuple[Any, ...]]:
    selects = []
    for piece in pieces:
        query = select(*_group(piece.table, by, step), *_measures(piece.table))
        if of_rows is not None and piece.table is EVENTS:
            query = query.where(of_rows)
        selects.append(query.where(*piece.conditions))
    joined = union_all(*selects).subquery().c
    group = [joined[name] for name in (("start", *by) if step else by)]
    sums = select(
        *group,
        *(_sum(joined[name]).label(name) for name in ("count", *SUMS)),
        func.min(joined.first_seen).label("first_seen"),
        func.max(joined.last_seen).label("last_seen"),
    )
    return sums.group_by(*group).order_by(*group)


def _read(connection: Connection, sums: Select[*tuple[Any, ...]], **values: int) -> list[Total]:
    result = connection.execute(sums, values)
    columns = tuple(result.keys())
    rows = [dict(zip(columns, row, strict=True)) for row in result]
    return [_total(row) for row in rows if row["count"]]


def _group(table: Table, by: Sequence[str], step: int | None) -> list[ColumnElement[Any]]:
    group: list[ColumnElement[Any]] = [table.c[name] for name in by]
    if step:
        seconds = table.c.time // _number(MICROSECONDS) if table is EVENTS else table.c.start
        group.insert(0, (seconds // _number(step) * _number(step)).label("start"))
    return group


def _measures(table: Table) -> list[ColumnElement[Any]]:
    if table is not EVENTS:
        return [table.c[name] for name in ("count", *SUMS, "first_seen", "last_seen")]
    return [
        _number(1).label("count"),
        *(table.c[name] for name in SUMS),
        table.c.time.label("first_seen"),
        table.c.time.label("last_seen"),
    ]


def _number(value: int) -> ColumnElement[int]:
    # PostgreSQL cannot see that two parameters are equal, and would refuse to group by one.
    return literal_column(str(int(value)), BigInteger)


def _sum(column: ColumnElement[Any]) -> ColumnElement[int]:
    return cast(func.sum(column), BigInteger)


def _total(row: dict[str, Any]) -> Total:
    row["cost"] = Decimal(row["cost"]) / NANODOLLARS
    row["first_seen"] /= MICROSECONDS
    row["last_seen"] /= MICROSECONDS
    return Total(**row)
