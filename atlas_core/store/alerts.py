"""Alerts, their incidents and their silences, as all processes share them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, fields, replace

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from atlas_core.records.alerts import Alert, Ending, Finding, Incident, Silence
from atlas_core.store import audit
from atlas_core.store.database import Database
from atlas_core.store.statements import upsert
from atlas_core.store.tables.alerts import ALERTS, DELIVERIES, SILENCES

_LOCK = "alerts"
_FIRING = ALERTS.c.resolved.is_(None)
_OPEN_INCIDENTS = select(ALERTS.c.incident).where(_FIRING)


class Alerts:
    def __init__(self, db: Database) -> None:
        self._db = db

    def firing(self) -> list[Alert]:
        """Oldest first."""
        with self._db.read() as connection:
            return _alerts(connection, _FIRING)

    def recent(self, since: float) -> list[Alert]:
        """Those that fire, or ended after `since`. Oldest first."""
        with self._db.read() as connection:
            return _alerts(connection, _FIRING | (ALERTS.c.resolved > since))

    def open_incidents(self) -> list[Incident]:
        """The most serious first."""
        return sorted(self._incidents_with(_FIRING), key=lambda each: -each.lead.severity)

    def incident(self, alert_id: str) -> Incident | None:
        """The one that holds this alert. An incident's own id is that of an alert too."""
        return next(iter(self._incidents_with(ALERTS.c.id == alert_id)), None)

    def history(self, limit: int) -> list[Incident]:
        """The incidents that ended, the latest first."""
        latest = (
            select(ALERTS.c.incident)
            .where(ALERTS.c.incident.not_in(_OPEN_INCIDENTS))
            .group_by(ALERTS.c.incident)
            .order_by(func.max(ALERTS.c.resolved).desc(), ALERTS.c.incident)
        )
        found = self._incidents_with(ALERTS.c.incident.in_(latest.limit(limit)))
        return sorted(found, key=lambda incident: -(incident.ended or 0.0))

    def to_notify(self, *, resolved_since: float, unsent_since: float) -> list[Incident]:
        """Those that are open, have just ended, or ended lately with a notice still to come."""
        announced, ended = DELIVERIES.alias(), DELIVERIES.alias()
        told = select(ended).where(
            ended.c.alert == announced.c.alert,
            ended.c.destination == announced.c.destination,
            ended.c.news == "resolved",
            ended.c.sent.is_not(None),
        )
        owed = select(announced).where(announced.c.alert == ALERTS.c.id, ~told.exists())
        lately = (ALERTS.c.resolved > unsent_since) & owed.exists()
        return self._incidents_with(_FIRING | (ALERTS.c.resolved > resolved_since) | lately)

    def fire(
        self,
        finding: Finding,
        *,
        alert_id: str,
        now: float,
        related: Callable[[Sequence[Incident]], Sequence[Incident]] = lambda _: (),
    ) -> None:
        """Open an alert, unless its rule has one open for the subject.

        `related` picks among the open incidents, oldest first. Those become one, with the alert.
        """
        known = {field.name: getattr(finding, field.name) for field in fields(Finding)}
        alert = Alert(id=alert_id, incident=alert_id, fired=now, **known)
        with self._db.write(_LOCK) as connection:
            incidents = _incidents_with(connection, _FIRING)
            firing = {(each.rule, each.subject) for one in incidents for each in one.firing}
            if (finding.rule, finding.subject) in firing:
                return
            if joined := related(incidents):
                merged = ALERTS.c.incident.in_([incident.id for incident in joined])
                connection.execute(update(ALERTS).where(merged).values(incident=joined[0].id))
                alert = _joining(alert, joined)
            connection.execute(insert(ALERTS).values(asdict(alert)))

    def refresh(self, findings: Mapping[str, Finding]) -> None:
        """Give the alerts with these ids their current texts and causes."""
        names = ("title", "detail", "chain", "log", "latest", "causes")
        with self._db.write(_LOCK) as connection:
            for alert_id, finding in findings.items():
                change = update(ALERTS).where(ALERTS.c.id == alert_id, _FIRING)
                connection.execute(change.values({name: getattr(finding, name) for name in names}))

    def record(self, alert: Alert) -> None:
        """Store an alert that fired and resolved while the database could not be used."""
        with self._db.write(_LOCK) as connection:
            upsert(connection, ALERTS, asdict(alert))

    def end(self, alert: Alert, ending: Ending, now: float) -> None:
        with self._db.write(_LOCK) as connection:
            muted = (alert.rule, alert.subject) in _silences(connection, now)
            change = update(ALERTS).where(ALERTS.c.id == alert.id, _FIRING)
            connection.execute(
                change.values(resolved=now, ending=ending, muted=muted, detail=alert.detail)
            )

    def acknowledge(self, incident_id: str, *, author: str, now: float) -> None:
        """Record who is handling an open incident. Only the first acknowledgement counts."""
        with self._db.write(_LOCK) as connection:
            for incident in _incidents_with(connection, ALERTS.c.id == incident_id):
                if incident.firing and not incident.acknowledgement:
                    change = update(ALERTS).where(
                        ALERTS.c.incident == incident.id, ALERTS.c.acknowledged.is_(None)
                    )
                    connection.execute(change.values(acknowledged=now, acknowledged_by=author))
                    _audit(connection, author, "acknowledge", incident.title)

    def silence(self, incident_id: str, *, now: float, until: float, author: str) -> None:
        """Silence the rule and subject of each of the incident's open alerts that is not yet."""
        with self._db.write(_LOCK) as connection:
            silences = _silences(connection, now)
            for incident in _incidents_with(connection, ALERTS.c.id == incident_id):
                loud = [a for a in incident.firing if (a.rule, a.subject) not in silences]
                for alert in loud:
                    silence = Silence(alert.rule, alert.subject, incident.title, until, author)
                    upsert(connection, SILENCES, asdict(silence))
                if loud:
                    _audit(connection, author, "silence", incident.title)

    def unsilence(self, silence: Silence, *, author: str) -> None:
        """End it, and those that were made with it. A later one for the same subject stays."""
        same = (SILENCES.c.title == silence.title, SILENCES.c.until == silence.until)
        with self._db.write(_LOCK) as connection:
            if connection.execute(delete(SILENCES).where(*same)).rowcount:
                _audit(connection, author, "unsilence", silence.title)

    def silences(self, now: float) -> dict[tuple[str, str], Silence]:
        """Those in force, by rule and subject."""
        with self._db.read() as connection:
            return _silences(connection, now)

    def prune(self, *, before: float) -> None:
        """Delete the incidents and the silences that ended before this time."""
        kept = select(ALERTS.c.incident).where(_FIRING | (ALERTS.c.resolved >= before))
        old = ALERTS.c.incident.not_in(kept)
        theirs = DELIVERIES.c.alert.in_(select(ALERTS.c.id).where(old))
        with self._db.write(_LOCK) as connection:
            connection.execute(delete(DELIVERIES).where(theirs))
            connection.execute(delete(ALERTS).where(old))
            connection.execute(delete(SILENCES).where(SILENCES.c.until < before))

    def _incidents_with(self, which: ColumnElement[bool]) -> list[Incident]:
        with self._db.read() as connection:
            return _incidents_with(connection, which)


def _joining(alert: Alert, incidents: Sequence[Incident]) -> Alert:
    """`alert` as part of the first incident.

    It inherits the acknowledgement of an alert that is at least as serious.
    """
    # Strictly later than the others, so that every process takes the same alert for the first.
    latest = max(incident.alerts[-1].fired for incident in incidents)
    alert = replace(alert, incident=incidents[0].id, fired=max(alert.fired, latest + 0.001))
    for each in filter(None, (incident.acknowledgement for incident in incidents)):
        if each.severity >= alert.severity:
            when, author = each.acknowledged, each.acknowledged_by
            return replace(alert, acknowledged=when, acknowledged_by=author)
    return alert


def _alerts(connection: Connection, which: ColumnElement[bool]) -> list[Alert]:
    query = select(ALERTS).where(which).order_by(ALERTS.c.fired, ALERTS.c.id)
    return [Alert(**row) for row in connection.execute(query).mappings()]


def _incidents_with(connection: Connection, which: ColumnElement[bool]) -> list[Incident]:
    """The whole incidents of these alerts, oldest first."""
    theirs = ALERTS.c.incident.in_(select(ALERTS.c.incident).where(which).correlate(None))
    return _grouped(_alerts(connection, theirs))


def _grouped(alerts: Iterable[Alert]) -> list[Incident]:
    groups = defaultdict(list)
    for alert in alerts:
        groups[alert.incident].append(alert)
    return [Incident(tuple(group)) for group in groups.values()]


def _silences(connection: Connection, now: float) -> dict[tuple[str, str], Silence]:
    rows = connection.execute(select(SILENCES).where(SILENCES.c.until > now)).mappings()
    return {(row["rule"], row["subject"]): Silence(**row) for row in rows}


def _audit(connection: Connection, author: str, verb: str, title: str) -> None:
    audit.record(connection, author=author, action=f"alert.{verb}", subject=title)
