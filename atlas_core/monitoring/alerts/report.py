"""What happened in an incident, from the log: who was hurt, what was saved, what it cost."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from atlas_core.common.durations import DAY, HOUR, MINUTE
from atlas_core.common.model_name import ModelName
from atlas_core.monitoring.outcomes import Tally, requests
from atlas_core.records.access import AuditEntry
from atlas_core.records.alerts import Incident
from atlas_core.records.log import LogRow, Total
from atlas_core.records.log_filter import LogFilter
from atlas_core.records.operations import Revision
from atlas_core.settings import Settings
from atlas_core.settings.changes import Change, difference
from atlas_core.store import audit
from atlas_core.store.database import Database
from atlas_core.store.log.rows import newest
from atlas_core.store.log.totals import latencies, totals
from atlas_core.store.settings import SettingsHistory

#: How far before its first sign a change counts as "just before".
BEFORE_SECONDS = HOUR
_MOST_EVENTS = 100
_MOST_BARS = 120
# Buckets under a minute are counted from the log's rows, so only where those are few.
_STEPS = (5, 15, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY)
_FEW_REQUESTS = 20_000
_KEY_ACTIONS = ("provider_key.set", "provider_key.delete")
#: The kinds of failure that belong to the rules which are not about a chain.
_OWN_KINDS = {
    "budget_warning": ("budget",),
    "budget_spent": ("budget",),
    "loops": ("loop",),
    "database_down": ("storage",),
}


class RevisionChanges(NamedTuple):
    revision: Revision
    changes: list[Change]
    before: Settings


@dataclass(frozen=True, slots=True, kw_only=True)
class IncidentReport:
    """Figures are of real traffic in `chains`, from the incident's first sign to `until`."""

    incident: Incident
    until: float
    #: "" stands for models that were called by name. Empty for all traffic.
    chains: tuple[str, ...]
    #: For an incident about a budget, loops or the database, only such failures count.
    requests: Tally
    first_failure: float | None
    last_failure: float | None
    #: Failed requests by user and by gateway key, while the log's rows are kept.
    users: Counter[str]
    keys: Counter[str]
    #: Calls that a retry or a fallback saved, by the model that answered.
    saved: Counter[str]
    #: USD, for the attempts that have a price; `unpriced` counts the others.
    cost: Decimal
    unpriced: int
    #: The part of `cost` that went on attempts which gave no answer.
    wasted: Decimal
    #: What as many answers cost in the day before; None if that is unknown.
    usual_cost: Decimal | None
    #: The answered calls' p95 in seconds, and that of the day before.
    p95: float | None
    usual_p95: float | None
    #: Requests and calls by bucket and kind, from a little before the incident.
    step: int
    since: float
    request_buckets: list[Total]
    call_buckets: list[Total]
    #: These four begin `BEFORE_SECONDS` early, but for the breakers, and are oldest first.
    saves: list[RevisionChanges]
    key_changes: list[AuditEntry]
    actions: list[LogRow]
    breakers: list[LogRow]


def load_report(db: Database, incident: Incident, now: float) -> IncidentReport:
    until = incident.ended or now
    span = LogFilter(since=incident.began - 1, until=until)
    during = span.replace(chains=_chains(db, incident, span))
    before = during.replace(since=(incident.began - DAY) // HOUR * HOUR, until=span.since)
    own = _OWN_KINDS.get(incident.worst.rule, ())
    kinds = (*own, "ok") if own else ()
    ended = requests(db, during.replace(kinds=kinds), by=("kind",))
    failed = [each for each in ended if each.failed]
    hurt = requests(db, during.replace(kinds=own, failed=True), by=("user", "key"))
    calls = totals(db, during.replace(types=("call",), kinds=("ok",)), by=("model",))
    attempts = totals(db, during.replace(types=("attempt",)), by=("kind",))
    tally = Tally.of(ended)
    step, since = _chart_span(incident.began, until, sum(each.count for each in attempts))
    charted = during.replace(since=since, kinds=kinds)
    earlier = incident.began - BEFORE_SECONDS
    return IncidentReport(
        incident=incident,
        until=until,
        chains=during.chains,
        requests=tally,
        first_failure=min((each.first_seen for each in failed), default=None),
        last_failure=max((each.last_seen for each in failed), default=None),
        users=_counted((each.user, each.count) for each in hurt),
        keys=_counted((each.key, each.count) for each in hurt),
        saved=_counted((each.model, each.rescued) for each in calls),
        cost=_cost(attempts),
        unpriced=sum(each.unpriced for each in attempts),
        wasted=_cost(each for each in attempts if each.kind != "ok"),
        usual_cost=_usual_cost(db, before, sum(each.count for each in calls)),
        p95=_p95(db, during),
        usual_p95=_p95(db, before),
        step=step,
        since=since,
        request_buckets=requests(db, charted, by=("kind",), step=step),
        call_buckets=totals(db, charted.replace(types=("call",), kinds=("ok",)), step=step),
        saves=_saves(db, earlier, until),
        key_changes=audit.between(db, earlier, until, actions=_KEY_ACTIONS),
        actions=_rows(db, span.replace(since=earlier, types=("action",))),
        breakers=_breaker_changes(db, incident, span),
    )


def _causes(incident: Incident, kind: str) -> tuple[str, ...]:
    return tuple({name for alert in incident.alerts for name in alert.causes.get(kind, ())})


def _chains(db: Database, incident: Incident, span: LogFilter) -> tuple[str, ...]:
    """Those that its alerts name, and those in which its models failed or were skipped."""
    if incident.worst.rule in _OWN_KINDS:
        return ()
    chains = {alert.chain for alert in incident.alerts}
    trouble = span.replace(types=("attempt", "skip"), failed=True)
    if models := _causes(incident, "model"):
        chains.update(
            each.chain for each in totals(db, trouble.replace(models=models), by=["chain"])
        )
    if providers := _causes(incident, "auth") + _causes(incident, "quota"):
        refused = trouble.replace(providers=providers)
        chains.update(each.chain for each in totals(db, refused, by=["chain"]))
    return tuple(sorted(chains))


def _chart_span(began: float, until: float, attempts: int) -> tuple[int, float]:
    """The buckets' length, and the start of the first."""
    since = began - max(2 * MINUTE, (until - began) / 4)
    steps = [step for step in _STEPS if step >= MINUTE or attempts <= _FEW_REQUESTS]
    step = next((step for step in steps if (until - since) / step <= _MOST_BARS), DAY)
    return step, since // step * step


def _counted(parts: Iterable[tuple[str, int]]) -> Counter[str]:
    counts = Counter[str]()
    for name, count in parts:
        if name and count:
            counts[name] += count
    return counts


def _cost(attempts: Iterable[Total]) -> Decimal:
    return sum((each.cost for each in attempts), Decimal(0))


def _usual_cost(db: Database, before: LogFilter, answers: int) -> Decimal | None:
    attempts = totals(db, before.replace(types=("attempt",)))
    calls = sum(each.count for each in totals(db, before.replace(types=("call",), kinds=("ok",))))
    if not calls or any(each.unpriced for each in attempts):
        return None
    return _cost(attempts) * answers / calls


def _p95(db: Database, wanted: LogFilter) -> float | None:
    found = latencies(db, wanted.replace(types=("call",))).get(())
    return found.percentile(0.95) if found else None


def _saves(db: Database, since: float, until: float) -> list[RevisionChanges]:
    history = SettingsHistory(db)
    revisions = history.between(since, until)[-_MOST_EVENTS:]
    if not revisions:
        return []
    number = revisions[0].number
    first = history.get(number - 1).settings if number > 1 else Settings()
    earlier = [first, *(revision.settings for revision in revisions)]
    return [
        RevisionChanges(revision, difference(before, revision.settings), before)
        for before, revision in zip(earlier, revisions, strict=False)
    ]


def _breaker_changes(db: Database, incident: Incident, span: LogFilter) -> list[LogRow]:
    """Each of its breakers' openings and closings, without the failed probes between them."""
    providers = _causes(incident, "provider")
    changes: list[LogRow] = []
    states: dict[str, str | None] = {}
    for row in _rows(db, span.replace(types=("breaker",)), limit=10 * _MOST_EVENTS):
        state = row.detail.get("state")
        ours = ModelName.parse(row.model).provider in providers
        if ours and state != "half_open" and states.get(row.model) != state:
            states[row.model] = state
            changes.append(row)
    return changes[:_MOST_EVENTS]


def _rows(db: Database, wanted: LogFilter, limit: int = _MOST_EVENTS) -> list[LogRow]:
    return newest(db, wanted, limit=limit)[::-1]
