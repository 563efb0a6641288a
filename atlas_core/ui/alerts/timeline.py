"""What happened before and during an incident, in order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from atlas_core.monitoring.alerts.report import IncidentReport, RevisionChanges
from atlas_core.records.alerts import Alert, Delivery, Incident
from atlas_core.settings.changes import Change, is_rate
from atlas_core.settings.items import ITEM_TABLES
from atlas_core.ui import theme
from atlas_core.ui.text import shorten

_CHANGE = theme.Look("Change", theme.SCRIPTED)
_FAILURE = theme.Look("Failure", theme.BAD)
_FIRED = theme.Look("Alert", theme.WARNING)
_BREAKER = theme.event_type("breaker")
_NOTICE = theme.Look("Notice", theme.PRIMARY)
_ACKNOWLEDGED = theme.Look("Acknowledged", theme.PRIMARY)
RESOLVED = theme.Look("Resolved", theme.GOOD)
CLOSED = theme.Look("Closed", theme.NEUTRAL)

_NAMED = 3
# Alerts, or breakers, that follow each other this closely share a line.
_BURST_SECONDS = 30
# Other text in the settings may be private, as a header or an agent's instructions are.
_SHOWN_TEXTS = ("models", "chain", "off")


class TimelineEntry(NamedTuple):
    time: float
    look: theme.Look
    #: Plain text.
    text: str


def changes(report: IncidentReport) -> list[TimelineEntry]:
    """What people changed, from an hour before the incident until its end."""
    entries = [TimelineEntry(save.revision.time, _CHANGE, _saved(save)) for save in report.saves]
    for entry in report.key_changes:
        verb = "stored" if entry.action == "provider_key.set" else "removed"
        entries.append(
            TimelineEntry(entry.time, _CHANGE, f"{entry.author} {verb} the key of {entry.subject}.")
        )
    for row in report.actions:
        if row.kind not in ("probe", "drill") or row.time >= report.incident.began:
            text = f"{row.user}, on {row.model}: {shorten(row.message, 200)}"
            entries.append(TimelineEntry(row.time, _CHANGE, text))
    return sorted(entries)


def changes_before(report: IncidentReport) -> list[TimelineEntry]:
    """Those that may have caused it. One made after its first alert is a response."""
    fired = report.incident.fired
    # A budget's alert has no first failure, and dates its beginning back.
    began = max(min(report.first_failure or fired, fired), report.incident.began)
    return [entry for entry in changes(report) if entry.time < began]


def entries(report: IncidentReport, deliveries: Iterable[Delivery]) -> list[TimelineEntry]:
    """Everything, oldest first."""
    found = [*changes(report), *_of_alerts(report.incident), *_notices(report.incident, deliveries)]
    if report.first_failure and report.last_failure:
        found.append(TimelineEntry(report.first_failure, _FAILURE, "The first request failed."))
        if report.last_failure > report.first_failure:
            last = "last" if report.incident.ended else "latest"
            found.append(
                TimelineEntry(report.last_failure, _FAILURE, f"The {last} request failed.")
            )
    for row in report.breakers:
        state = "opened" if row.detail.get("state") == "open" else "closed"
        found.append(TimelineEntry(row.time, _BREAKER, f"The breaker of {row.model} {state}."))
    return list(_in_bursts(sorted(found, key=lambda entry: entry.time)))


def _of_alerts(incident: Incident) -> Iterator[TimelineEntry]:
    for alert in incident.alerts:
        yield TimelineEntry(alert.fired, _FIRED, f"{alert.title}.")
        if alert.resolved:
            yield TimelineEntry(alert.resolved, look_of_end(alert), f"{alert.title}.")
    acknowledged = {(alert.acknowledged, alert.acknowledged_by) for alert in incident.alerts}
    for time, author in acknowledged:
        if time:
            yield TimelineEntry(time, _ACKNOWLEDGED, f"By {author}.")


def look_of_end(ended: Alert | Incident) -> theme.Look:
    return RESOLVED if ended.ending == "recovered" else CLOSED


def _notices(incident: Incident, deliveries: Iterable[Delivery]) -> Iterator[TimelineEntry]:
    sent = defaultdict(list)
    for each in deliveries:
        # On-call services get no notice of an incident that is merely closed.
        if each.sent and (each.news == "firing" or incident.ending in (None, "recovered")):
            sent[each.alert, each.news].append((each.sent, each.destination))
    for (_, news), arrivals in sent.items():
        names = ", ".join(name for _, name in sorted(arrivals))
        what = "Announced" if news == "firing" else "Its end was announced"
        yield TimelineEntry(min(arrivals)[0], _NOTICE, f"{what} to {names}.")


def _in_bursts(ordered: Iterable[TimelineEntry]) -> Iterator[TimelineEntry]:
    for look, run in groupby(ordered, key=lambda entry: entry.look):
        bursts: list[list[TimelineEntry]] = []
        for entry in run:
            close = bursts and entry.time - bursts[-1][0].time < _BURST_SECONDS
            if close and look in (_FIRED, _BREAKER, RESOLVED, CLOSED):
                bursts[-1].append(entry)
            else:
                bursts.append([entry])
        for burst in bursts:
            more = [f"And {len(burst) - _NAMED:,} more."] if burst[_NAMED:] else []
            yield burst[0]._replace(text=" ".join([*(e.text for e in burst[:_NAMED]), *more]))


def _saved(save: RevisionChanges) -> str:
    revision = save.revision
    old, new = save.before.to_dict(), revision.settings.to_dict()

    def describe(change: Change) -> str:
        table, *rest = change.path
        if table in ITEM_TABLES and rest:
            was_there, is_there = (rest[0] in each.get(table, {}) for each in (old, new))
            if was_there != is_there:
                return f"{'added' if is_there else 'removed'} {ITEM_TABLES[table]} “{rest[0]}”"
        return _described(change)

    described = list(dict.fromkeys(map(describe, save.changes)))
    if more := described[_NAMED:]:
        described[_NAMED:] = [f"and {len(more):,} more"]
    what = "; ".join(described) or "no difference"
    return f"{revision.author} saved revision {revision.number}: {what}."


def _described(change: Change) -> str:
    given = change.after if change.before is None else change.before
    if not isinstance(given, int | float) and change.path[-1] not in _SHOWN_TEXTS:
        verb = "added" if change.before is None else "changed"
        return f"{change.key} {'removed' if change.after is None else verb}"

    def shown(value: object) -> str:
        value = change.default if value is None else value
        if isinstance(value, list):
            return f"({shorten(', '.join(map(str, value)), 160)})" if value else "none"
        if isinstance(value, float) and is_rate(change.path):
            return f"{value * 100:g}%"
        return f"{value:g}" if isinstance(value, float) else str("none" if value is None else value)

    return f"{change.key} from {shown(change.before)} to {shown(change.after)}"
