"""Everything that the Health page shows. It reads rollups, so the log's size does not matter."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from atlas_core.common.durations import DAY, HOUR, MINUTE
from atlas_core.monitoring.evidence import JUDGED_SECONDS
from atlas_core.monitoring.failover import Failover, failovers
from atlas_core.monitoring.limits import LimitReading, read_limits
from atlas_core.monitoring.outcomes import REQUEST_TYPES, Tally, requests, whole_minute
from atlas_core.monitoring.tiles import USABLE, State, Tile, Tiles
from atlas_core.monitoring.timeline import Opening, openings
from atlas_core.monitoring.trends import Trend, model_trends
from atlas_core.providers.endpoint import Endpoint
from atlas_core.records.alerts import Incident
from atlas_core.records.histogram import Histogram
from atlas_core.records.log import LogRow, Total
from atlas_core.records.log_filter import LogFilter
from atlas_core.records.operations import Revision
from atlas_core.settings import Settings
from atlas_core.store.alerts import Alerts
from atlas_core.store.database import Database
from atlas_core.store.log.rows import newest
from atlas_core.store.log.totals import latencies, totals
from atlas_core.store.settings import SettingsHistory

Shown = Literal["live", "sandbox"]

_LATEST_FAILURES = 5
_LATEST_ACTIONS = 20
_LATEST_WAITS = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Health:
    """Of real traffic or of the sandbox's, never both."""

    traffic: Shown
    since: float
    now: float
    #: The length of the charts' buckets.
    step: int
    #: Lone calls and agents' runs, as their users saw them.
    requests: Tally
    #: When the latest of them ended.
    last_request: float | None
    #: The requests of the last five minutes, whatever the span, and when the last of them failed.
    recent: Tally
    last_failure: float | None
    #: Whether a call is in a backoff now. It is in no tally yet, and has no attempt in flight.
    is_retrying: bool
    #: Calls that a retry or a fallback saved.
    saved: int
    #: Of the calls that were answered, with their retries and fallbacks.
    latency: Histogram
    first_token: Histogram
    #: Attempts by chain, model and kind.
    flows: list[Total]
    #: Failed attempts by bucket, model and kind.
    errors: list[Total]
    providers: tuple[Tile, ...]
    #: By model.
    trends: dict[str, Trend]
    #: By the name of a provider's or a model's tile.
    limits: dict[str, list[LimitReading]]
    #: By chain, for those that have had traffic lately.
    failovers: dict[str, list[Failover]]
    openings: list[Opening]
    revisions: list[Revision]
    #: Newest first.
    actions: list[LogRow]
    failures: list[LogRow]
    #: Those that are open, the most serious first.
    incidents: list[Incident]

    @property
    def attempts(self) -> Tally:
        return Tally.of(self.flows)

    @property
    def spend(self) -> Decimal:
        return sum((flow.cost for flow in self.flows), Decimal(0))

    @property
    def unpriced(self) -> int:
        return sum(flow.unpriced for flow in self.flows)

    @property
    def models(self) -> list[Tile]:
        return [model for provider in self.providers for model in provider.models]

    @property
    def states(self) -> dict[str, State]:
        return {tile.name: tile.state for tile in self.models}

    def chains_down(self, settings: Settings) -> list[str]:
        """The chains that have no model which can answer now."""
        states = self.states
        return [
            chain
            for chain in settings.chains
            if USABLE.isdisjoint(states.get(name, "unknown") for name in settings.models_of(chain))
        ]

    @property
    def span(self) -> LogFilter:
        return LogFilter(since=self.since, traffic=(self.traffic,))


def load_health(
    db: Database,
    settings: Settings,
    endpoints: Mapping[str, Endpoint],
    *,
    now: float,
    span: float,
    traffic: Shown = "live",
) -> Health:
    """The last `span` seconds, from the start of a bucket. `endpoints` are this process's."""
    grain = MINUTE if span <= 2 * HOUR else HOUR
    step = grain if span <= 2 * DAY else 6 * HOUR
    wanted = LogFilter(since=(now - span) // step * step, traffic=(traffic,))
    calls, attempts = (wanted.replace(types=(name,)) for name in ("call", "attempt"))
    ended = requests(db, wanted, by=("kind",))
    recent = requests(db, wanted.replace(since=whole_minute(now - JUDGED_SECONDS)), by=("kind",))
    flows = totals(db, attempts, by=("chain", "model", "kind"))
    buckets = totals(db, attempts, by=("model", "kind"), step=step)
    timed = latencies(db, attempts, by=("model",), step=step)
    by_model = ((model, histogram) for (_, model), histogram in timed.items())
    providers = Tiles(db, settings, endpoints, traffic, now, flows, by_model).providers()
    models = [model for provider in providers for model in provider.models]
    limits = read_limits(db, settings, [tile.name for tile in (*providers, *models)], now)
    since = wanted.since or 0.0
    return Health(
        traffic=traffic,
        since=since,
        now=now,
        step=step,
        requests=Tally.of(ended),
        last_request=max((each.last_seen for each in ended), default=None),
        recent=Tally.of(recent),
        last_failure=max((each.last_seen for each in recent if each.failed), default=None),
        is_retrying=_is_retrying(db, wanted.replace(since=now - JUDGED_SECONDS), now),
        saved=sum(each.rescued for each in totals(db, calls)),
        latency=latencies(db, calls).get((), Histogram()),
        first_token=latencies(db, calls, measure="first_token").get((), Histogram()),
        flows=flows,
        errors=[each for each in buckets if each.failed],
        providers=providers,
        trends=model_trends(buckets, timed, range(int(since), int(now) + 1, step)),
        limits=limits,
        failovers=failovers(db, settings, models, limits, wanted, now),
        openings=openings(db, models, wanted, grain=grain, now=now),
        revisions=SettingsHistory(db).between(since, now),
        actions=newest(db, wanted.replace(types=("action",), failed=True), limit=_LATEST_ACTIONS),
        failures=_failures(db, wanted),
        incidents=Alerts(db).open_incidents(),
    )


def _is_retrying(db: Database, lately: LogFilter, now: float) -> bool:
    # A wait is logged as it begins, with its length.
    waits = newest(db, lately.replace(types=("wait",), failed=True), limit=_LATEST_WAITS)
    waiting = {row.run_id for row in waits if row.time + (row.duration or 0.0) > now}
    if not waiting:
        return False
    left = lately.replace(since=waits[-1].time, types=("call",), kinds=("cancelled", "abandoned"))
    return bool(waiting - {row.run_id for row in newest(db, left, limit=_LATEST_WAITS)})


def _failures(db: Database, wanted: LogFilter) -> list[LogRow]:
    # A failed run has its failed call's row too, so twice as many are read.
    failed = wanted.replace(types=REQUEST_TYPES, failed=True)
    rows = newest(db, failed, limit=2 * _LATEST_FAILURES)
    return [row for row in rows if row.type == "run" or not row.agent][:_LATEST_FAILURES]
