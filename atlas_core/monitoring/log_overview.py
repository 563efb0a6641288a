"""The data behind the Log page's charts and filters."""

import time
from collections import Counter
from dataclasses import dataclass

from atlas_core.common.durations import DAY, HOUR, MINUTE
from atlas_core.common.model_name import ModelName
from atlas_core.records.log import (
    FALLIBLE_TYPES,
    GUARD_TYPES,
    MICROSECONDS,
    TIMED_TYPES,
    ErrorGroup,
    Total,
)
from atlas_core.records.log_filter import LogFilter
from atlas_core.store.database import Database
from atlas_core.store.log import ranges
from atlas_core.store.log.totals import (
    ERROR_COLUMNS,
    grouped_errors,
    guard_totals,
    names,
    totals,
    totals_in_ranges,
)

# A failed call repeats its attempts' errors, and a run its calls'. So unless the filter names
# types, the errors are those of the first of these that has any.
_ERROR_TYPES = (("attempt", "tool"), ("call",), ("run",))
#: Up to this many, one detailed query is quicker than two coarse ones.
_FEW_ERRORS = 300
# The longest span for each length of a bar.
_STEPS = (
    (90, 1),
    (10 * MINUTE, 10),
    (90 * MINUTE, MINUTE),
    (6 * HOUR, 5 * MINUTE),
    (3 * DAY, HOUR),
    (8 * DAY, 6 * HOUR),
    (180 * DAY, DAY),
)


@dataclass(frozen=True, slots=True)
class Overview:
    """The counts of a span. All of them are of the same events, those that `wanted` matches."""

    #: The filter, with the traffic that is shown and the span that was counted.
    wanted: LogFilter
    since: float
    until: float
    #: A search ran out of time at `since`, and older events are left out.
    cut_short: bool
    #: Before this time, events are counted but their rows are pruned.
    rows_since: float
    #: Seconds in a bar.
    step: int
    #: The events that the other filters let through, by traffic.
    traffic: Counter[str]
    #: By bar, type and kind.
    events: list[Total]
    #: The types whose failures are charted and grouped as errors.
    error_types: tuple[str, ...]
    #: By bar and model.
    errors_by_model: list[Total]
    groups: list[ErrorGroup]
    #: Loops and budget events, by type, kind, agent and detail.
    guards: list[Total]

    def count(self, *types: str, failed: bool = False) -> int:
        return sum(t.count for t in self.events if t.type in types and (t.failed or not failed))


@dataclass(frozen=True, slots=True)
class FilterChoices:
    """What the filters offer."""

    providers: list[str]
    models: list[str]
    chains: list[str]
    agents: list[str]


def load(
    db: Database, wanted: LogFilter, *, now: float, rows_since: float, seconds: float = float("inf")
) -> Overview:
    """Before `rows_since`, only the counts are kept. A search reads rows, for about `seconds`."""
    since, until = wanted.since or 0.0, now if wanted.until is None else wanted.until
    step = next((step for longest, step in _STEPS if until - since <= longest), 7 * DAY)
    # The counts that last are by the hour, and one user's are by the day.
    if wanted.user and (step > HOUR or since < rows_since):
        step = max(step, DAY)
    elif since < rows_since:
        step = max(step, HOUR)

    any_traffic, reached = wanted.replace(traffic=()), None
    if wanted.text:
        events, reached = _search(db, any_traffic, step, seconds)
    else:
        events = totals(db, any_traffic, by=("traffic", "type", "kind"), step=step)
    traffic: Counter[str] = Counter()
    for total in events:
        traffic[total.traffic] += total.count
    shown = wanted.traffic or (_first_traffic(events, traffic),)
    wanted = wanted.replace(traffic=shown, since=reached or wanted.since)
    events = [total for total in events if total.traffic in shown]

    error_types = _error_types(wanted, events)
    errors = by_model = [total for total in events if total.type in error_types and total.failed]
    if errors and not wanted.text:
        failures = wanted.replace(types=error_types, failed=True)
        if sum(total.count for total in errors) <= _FEW_ERRORS:
            errors = by_model = totals(db, failures, by=ERROR_COLUMNS, step=step)
        else:
            errors = totals(db, failures, by=ERROR_COLUMNS)
            by_model = totals(db, failures, by=("model",), step=step)
    guarded = any(total.type in GUARD_TYPES for total in events)
    return Overview(
        wanted=wanted,
        since=reached or since,
        until=until,
        cut_short=reached is not None,
        rows_since=rows_since,
        step=step,
        traffic=traffic,
        events=events,
        error_types=error_types,
        errors_by_model=by_model,
        groups=grouped_errors(db, errors) if errors else [],
        guards=guard_totals(db, wanted) if guarded else [],
    )


def filter_choices(db: Database, wanted: LogFilter) -> FilterChoices:
    """Those in the log on the span's days."""
    days = LogFilter(
        since=(wanted.since or 0) // DAY * DAY,
        until=wanted.until and (wanted.until // DAY + 1) * DAY,
        traffic=(),
        types=("attempt", "skip", "run"),
    )
    seen = names(db, days, ("model", "chain", "agent"))
    models, chains, agents = (sorted({each[n] for each in seen} - {""}) for n in range(3))
    providers = sorted({ModelName.parse(model).provider for model in models} - {""})
    return FilterChoices(providers, models, chains, agents)


def _search(
    db: Database, wanted: LogFilter, step: int, seconds: float
) -> tuple[list[Total], float | None]:
    """Counts by all that the page shows, and how far back they reach if the time ran out."""
    deadline = time.monotonic() + seconds
    unread = ranges.plan(db, wanted, *wanted.span, backwards=True)
    events: list[Total] = []
    by = ("traffic", *ERROR_COLUMNS)
    for start, found in totals_in_ranges(db, wanted, unread, by=by, step=step):
        events += found
        if time.monotonic() > deadline:
            return events, start / MICROSECONDS if next(unread, None) else None
    return events, None


def _error_types(wanted: LogFilter, events: list[Total]) -> tuple[str, ...]:
    failed = {total.type for total in events if total.failed}
    for types in (FALLIBLE_TYPES,) if wanted.types else _ERROR_TYPES:
        if found := tuple(name for name in types if name in failed):
            return found
    return ()


def _first_traffic(events: list[Total], traffic: Counter[str]) -> str:
    """Live, unless all calls were of another kind, as a newcomer's in the sandbox are."""
    calling = {total.traffic for total in events if total.type in TIMED_TYPES} or set(traffic)
    return "live" if "live" in calling else max(calling, key=traffic.__getitem__, default="live")
