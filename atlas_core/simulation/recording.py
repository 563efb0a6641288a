"""Rebuilds an incident from the log's rows."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from decimal import Decimal
from statistics import median, median_low
from typing import NamedTuple

from atlas_core.errors import ATTEMPT_ERRORS, InvalidRequestError
from atlas_core.records.log import LogRow
from atlas_core.records.log_filter import LogFilter
from atlas_core.simulation.environment import MOST_ATTEMPTS, MOST_REQUESTS, MOST_SECONDS, Arrival
from atlas_core.simulation.incident import PROBE, Observation, RecordedIncident
from atlas_core.simulation.recorded_responses import attempt_responses, probe_response
from atlas_core.simulation.report import ExtraRequests, RequestOutcome, shown_state, summarize
from atlas_core.store.database import Database
from atlas_core.store.location import Location
from atlas_core.store.log.rows import scan
from atlas_core.store.log.totals import totals

TRAFFIC = ("live", "sandbox")
# A call is logged when it ends, which may be this long after the span in which it began.
_LONGEST_CALL = 900.0
# A row's start is worked out from two clocks, so it can be off by this many seconds.
_CLOCK_ERROR = 0.001
_EXCLUDING_SKIPS = ("drained", "no_key", "unsupported", "unpriced")
_REPLAYED = ("ok", "abandoned", "circuit_open", "all_models_failed", *ATTEMPT_ERRORS)


class _RecordedCall(NamedTuple):
    closing: LogRow
    #: Its attempts and skips, in the order in which they began.
    rows: list[LogRow]

    @property
    def attempts(self) -> list[LogRow]:
        return [row for row in self.rows if row.type == "attempt"]

    @property
    def input_tokens(self) -> int:
        """The size of its prompt; 0 where no attempt was billed. A resume's is larger."""
        return next((row.input_tokens for row in self.attempts if row.input_tokens), 0)

    @property
    def is_replayed(self) -> bool:
        return self.closing.kind in _REPLAYED and all(map(_is_for_text, self.rows))


def read_incident(
    location: Location,
    chain: str,
    since: float,
    until: float,
    models: Sequence[str] = (),
    first_entry: Sequence[str] = (),
) -> RecordedIncident:
    """The calls to `chain` that began in the span.

    `models` is the chain's order, and `first_entry` the members of its first pool, if known.
    Raises `InvalidRequestError` if the span has no calls, or is past a simulation's limits.
    """
    if until - since > MOST_SECONDS:
        days = MOST_SECONDS // 86400
        raise InvalidRequestError(f"A replay spans at most {days} days. Narrow it.")
    wanted = LogFilter(since=since, until=until, chains=(chain,), traffic=TRAFFIC)
    with closing(Database(location)) as db:
        _check_size(db, wanted)
        calls, probes, changes = _read(db, wanted, since, until)
    kept = sorted((call for call in calls if call.is_replayed), key=lambda c: _began(c.closing))
    if not kept:
        raise InvalidRequestError(f"Chain {chain} has no calls in this span. Choose another.")
    start = _began(kept[0].closing)
    duration = max(1.0, _began(kept[-1].closing) - start)
    attempts = [row for call in kept for row in call.attempts]
    costs = [row.cost for row in (*attempts, *probes)]
    asked = (row.model for call in kept for row in (*call.rows, call.closing) if row.model)
    models = models or list(dict.fromkeys(asked))
    recorded = summarize(
        [_outcome(call, start) for call in kept],
        models,
        first_entry=first_entry or models[:1],
        queueing=None,
        duration=duration,
        fault_end=None,
        cost=None if None in costs else sum(filter(None, costs), Decimal(0)),
        extra=ExtraRequests.counted(Counter((r.purpose, r.kind) for r in attempts), len(probes)),
        breaker_changes=[
            (row.time - start, row.model, shown_state(row.detail["state"], row.kind))
            for row in changes
        ],
    )
    observations, probed = _observations(kept, probes, start)
    arrivals, left_out = _arrivals(kept, start), len(calls) - len(kept)
    return RecordedIncident(start, duration, recorded, arrivals, observations, left_out, probed)


def _check_size(db: Database, wanted: LogFilter) -> None:
    counts = {each.type: each.count for each in totals(db, wanted, by=("type",))}
    for name, limit in (("call", MOST_REQUESTS), ("attempt", MOST_ATTEMPTS)):
        if counts.get(name, 0) > limit:
            raise InvalidRequestError(
                f"This span has {counts[name]:,} {name}s, and a replay takes {limit:,}. Narrow it."
            )


def _read(
    db: Database, wanted: LogFilter, since: float, until: float
) -> tuple[list[_RecordedCall], list[LogRow], list[LogRow]]:
    """The calls that began in the span, the probes, and the changes of the breakers."""
    probes, changes, rows = [], [], []
    runs: dict[str, list[_RecordedCall]] = defaultdict(list)
    types = ("call", "attempt", "skip", "breaker")
    for row in scan(db, wanted.replace(until=until + _LONGEST_CALL, types=types)):
        if row.type == "breaker":
            changes.append(row)
        elif row.type == "call":
            runs[row.run_id].append(_RecordedCall(row, []))
        elif row.purpose != "probe":
            rows.append(row)
        elif row.type == "attempt" and since <= _began(row) < until and _is_for_text(row):
            probes.append(row)
    # An agent's calls share one id, and an attempt can end after its call. So each row goes to
    # the call during which it began.
    for calls in runs.values():
        calls.sort(key=lambda call: _began(call.closing))
    for row in sorted(rows, key=_began):
        calls, began = runs.get(row.run_id, []), _began(row)
        index = bisect_right(calls, began + _CLOCK_ERROR, key=lambda call: _began(call.closing))
        if index and began <= calls[index - 1].closing.time + _CLOCK_ERROR:
            calls[index - 1].rows.append(row)
    every = (call for calls in runs.values() for call in calls)
    return [call for call in every if since <= _began(call.closing) < until], probes, changes


def _outcome(call: _RecordedCall, start: float) -> RequestOutcome:
    row = call.closing
    return RequestOutcome(
        at=_began(row) - start,
        wait=row.duration or 0.0,
        model=row.model if row.kind == "ok" else None,
        attempts=max(row.detail["attempts"], len(call.attempts)),
        gave_up=row.kind == "abandoned",
    )


def _arrivals(calls: Sequence[_RecordedCall], start: float) -> tuple[Arrival, ...]:
    """A caller that did not give up is taken to be as patient as those of its key that did."""
    gave_up = defaultdict(list)
    for row, _ in calls:
        if row.kind == "abandoned":
            gave_up[row.key].append(row.duration or 0.0)
    usual = {key: median(waits) for key, waits in gave_up.items()}
    sizes = [call.input_tokens for call in calls]
    usual_size = median_low([size for size in sizes if size] or [0])
    arrivals = []
    for (row, rows), size in zip(calls, sizes, strict=True):
        patience, streamed = row.detail.get("patience"), row.detail["streamed"]
        give_up_after = usual.get(row.key, patience)
        if row.kind == "abandoned":
            give_up_after = row.duration
        elif give_up_after and (row.first_token or row.duration or 0.0) > give_up_after:
            give_up_after = patience
        skips = (each for each in rows if each.type == "skip")
        workloads = (each.detail.get("workload") for each in rows)
        arrival = Arrival(
            _began(row) - start,
            streamed,
            row.detail["restartable"],
            give_up_after,
            patience,
            excluded=frozenset(skip.model for skip in skips if skip.kind in _EXCLUDING_SKIPS),
            workload=next(filter(None, workloads), "stream" if streamed else "text"),
            input_tokens=size or usual_size,
        )
        arrivals.append(arrival)
    return tuple(arrivals)


def _observations(
    calls: Sequence[_RecordedCall], probes: Sequence[LogRow], start: float
) -> tuple[dict[str, list[Observation]], dict[str, list[Observation]]]:
    """By model: its attempts and failed probes, and all its probes."""
    attempts: dict[str, list[tuple[int, LogRow]]] = defaultdict(list)
    for number, call in enumerate(calls):
        for row in call.attempts:
            attempts[row.model].append((number, row))
    seen: dict[str, list[Observation]] = defaultdict(list)
    probed: dict[str, list[Observation]] = defaultdict(list)
    for model, own in attempts.items():
        responses = attempt_responses([row for _, row in own])
        for (number, row), response in zip(own, responses, strict=True):
            if response:
                wrote = row.first_token is not None or not response.resumes
                resumed = row.purpose == "resume" and wrote
                seen[model].append(Observation(_began(row) - start, number, response, resumed))
    for row in probes:
        if response := probe_response(row):
            probed[row.model].append(Observation(_began(row) - start, PROBE, response))
            # That a small probe was answered does not show that real requests were.
            if response.kind != "ok":
                seen[row.model].append(probed[row.model][-1])
    for each in (*seen.values(), *probed.values()):
        each.sort(key=lambda observation: observation.at)
    return dict(seen), dict(probed)


def _is_for_text(row: LogRow) -> bool:
    return bool(row.detail.get("operation", "text") == "text")


def _began(row: LogRow) -> float:
    return row.time - (row.duration or 0.0)
