"""Which rollups exist, and what a batch of rows adds to each."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

from sqlalchemy import Table

from atlas_core.common.durations import DAY, HOUR, MINUTE
from atlas_core.records.histogram import bin_of
from atlas_core.records.log import GUARD_TYPES, MICROSECONDS, TIMED_TYPES
from atlas_core.store.log.encoding import COLUMNS, Values
from atlas_core.store.tables import log as tables

#: Columns that a rollup adds up, beside its count of rows.
SUMS = ("input_tokens", "output_tokens", "cost", "unpriced", "rescued")


@dataclass(frozen=True)
class Rollup:
    table: Table
    #: Bucket lengths in seconds, finest first.
    grains: tuple[int, ...]

    @cached_property
    def dimensions(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.table.primary_key)[2:]

    @cached_property
    def columns(self) -> tuple[str, ...]:
        measures = ("count",) if self is LATENCIES else ("count", *SUMS, "first_seen", "last_seen")
        return ("grain", "start", *self.dimensions, *measures)


COUNTS = Rollup(tables.COUNTS, (MINUTE, HOUR, DAY))
#: Leaves out rows that name no user.
USER_COUNTS = Rollup(tables.USER_COUNTS, (DAY,))
#: Holds the rows of `GUARD_TYPES` only.
GUARD_COUNTS = Rollup(tables.GUARD_COUNTS, (HOUR, DAY))
LATENCIES = Rollup(tables.LATENCIES, (MINUTE, HOUR, DAY))
#: These hold attempts only, and are never pruned. Smallest first.
SPEND = (
    Rollup(tables.SPEND_TOTALS, (HOUR, DAY)),
    Rollup(tables.USER_SPEND, (DAY,)),
    Rollup(tables.SPEND, (HOUR,)),
)
#: Holds the attempts whose detail has `ESTIMATED` in it, and is never pruned.
SPEND_ESTIMATES = Rollup(tables.SPEND_ESTIMATES, (HOUR,))
ESTIMATED = '"estimated":true'

_NAMES = slice(COLUMNS.index("type"), COLUMNS.index(SUMS[0]))
_FIGURES = slice(_NAMES.stop, _NAMES.stop + len(SUMS))
_DIMENSIONS = COLUMNS[_NAMES]
_ROW_TYPE, _DETAIL = COLUMNS.index("type"), COLUMNS.index("detail")
_TYPE, _USER = _DIMENSIONS.index("type"), _DIMENSIONS.index("user")
#: By bucket and dimensions: the count, the `SUMS`, and the first and last time.
_Sums = dict[tuple[int, Values], list[int]]


def roll_up(rows: Sequence[Values]) -> Iterator[tuple[Rollup, list[Values]]]:
    """Each rollup's additions, in the order of its `columns`.

    They are sorted, so that all writers lock rows in one order and none deadlocks.
    """
    minutes = _by_minute(rows, itemgetter(_NAMES))
    named = {key: sums for key, sums in minutes.items() if key[1][_USER]}
    attempts = {key: sums for key, sums in minutes.items() if key[1][_TYPE] == "attempt"}
    yield COUNTS, _additions(COUNTS, minutes)
    yield USER_COUNTS, _additions(USER_COUNTS, named)
    for rollup in SPEND:
        yield rollup, _additions(rollup, attempts)
    yield LATENCIES, _latencies(rows)
    if estimated := [row for row in rows if ESTIMATED in row[_DETAIL]]:
        yield (
            SPEND_ESTIMATES,
            _additions(SPEND_ESTIMATES, _by_minute(estimated, itemgetter(_NAMES))),
        )
    if guarded := [row for row in rows if row[_ROW_TYPE] in GUARD_TYPES]:
        with_detail = _by_minute(guarded, lambda row: (*row[_NAMES], row[_DETAIL]))
        yield GUARD_COUNTS, _additions(GUARD_COUNTS, with_detail)


def _by_minute(rows: Iterable[Values], names_of: Callable[[Values], Values]) -> _Sums:
    totals: _Sums = {}
    for row in rows:
        time = row[0]
        key = (time // (MINUTE * MICROSECONDS) * MINUTE, names_of(row))
        _add(totals, key, [1, *row[_FIGURES], time, time])
    return totals


def _additions(rollup: Rollup, minutes: _Sums) -> list[Values]:
    kept = itemgetter(*map((*_DIMENSIONS, "detail").index, rollup.dimensions))
    additions: list[Values] = []
    finer: Iterable[tuple[tuple[int, Values], list[int]]]
    finer = (((start, kept(names)), sums) for (start, names), sums in minutes.items())
    for grain in rollup.grains:
        totals: _Sums = {}
        for (start, names), sums in finer:
            _add(totals, (start - start % grain, names), sums.copy())
        finer = sorted(totals.items())
        additions += [(grain, start, *names, *sums) for (start, names), sums in finer]
    return additions


def _add(totals: _Sums, key: tuple[int, Values], sums: list[int]) -> None:
    total = totals.setdefault(key, sums)
    if total is not sums:
        count, input_tokens, output_tokens, cost, unpriced, rescued, first, last = sums
        total[0] += count
        total[1] += input_tokens
        total[2] += output_tokens
        total[3] += cost
        total[4] += unpriced
        total[5] += rescued
        if first < total[6]:
            total[6] = first
        if last > total[7]:
            total[7] = last


def _latencies(rows: Iterable[Values]) -> list[Values]:
    read = itemgetter(
        *map(COLUMNS.index, ("time", "type", "kind", "traffic", "model", "chain")),
        *map(COLUMNS.index, ("purpose", "duration", "first_token")),
    )
    samples: list[tuple[int, Values]] = []
    for time, type_, kind, traffic, model, chain, purpose, duration, first_token in map(read, rows):
        # A liveness probe is tiny, so its latency says nothing about real attempts.
        if kind == "ok" and type_ in TIMED_TYPES and purpose != "probe":
            start = time // (MINUTE * MICROSECONDS) * MINUTE
            for measure, seconds in (("duration", duration), ("first_token", first_token)):
                if seconds is not None:
                    samples.append(
                        (start, (type_, measure, traffic, model, chain, bin_of(seconds)))
                    )
    finer = sorted(Counter(samples).items())
    additions: list[Values] = []
    for grain in LATENCIES.grains:
        totals: dict[tuple[int, Values], int] = {}
        for (start, names), count in finer:
            key = (start - start % grain, names)
            totals[key] = totals.get(key, 0) + count
        finer = sorted(totals.items())
        additions += [(grain, start, *names, count) for (start, names), count in finer]
    return additions
