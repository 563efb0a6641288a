"""Reading and answering incidents, and keeping the destinations of their notices."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from atlas_core.access import Role
from atlas_core.errors import NotFoundError, SettingsError
from atlas_core.events import new_id
from atlas_core.monitoring.alerts.destinations import (
    Destination,
    from_variables,
    load_destinations,
    typed_address,
)
from atlas_core.monitoring.alerts.notices import dashboard_address, notice_for_test
from atlas_core.monitoring.alerts.notifier import RETRY_SECONDS
from atlas_core.monitoring.alerts.report import IncidentReport, load_report
from atlas_core.records.alerts import Delivery, Incident, Silence
from atlas_core.services.base import EngineService, requires
from atlas_core.store.alerts import Alerts
from atlas_core.store.deliveries import Deliveries
from atlas_core.store.destinations import StoredDestinations

LONGEST_NAME = 60


class DestinationNotFoundError(NotFoundError):
    """There is no such destination for notices, stored or in the server's environment."""

    noun = "destination"


@dataclass(frozen=True, slots=True)
class IncidentStatus:
    """An incident, with what became of its notices."""

    incident: Incident
    silenced: bool
    deliveries: list[Delivery]
    #: The failed deliveries that will be tried again.
    retried: list[Delivery]


@dataclass(frozen=True, slots=True, kw_only=True)
class IncidentList:
    """What the Alerts page lists."""

    now: float
    #: The most serious first.
    open: list[IncidentStatus]
    #: The latest first.
    ended: list[IncidentStatus]
    has_older: bool
    #: One for each time that someone silenced an incident.
    silences: list[Silence]
    has_destination: bool


@dataclass(frozen=True, slots=True)
class DestinationInfo:
    """A destination without its address, which is a secret."""

    name: str
    #: None for an address that Apprise does not understand.
    service: str | None
    #: When it was stored; None for one from a variable.
    added: float | None


class AlertService(EngineService):
    """For operators. Only admins change the destinations."""

    @requires(Role.OPERATOR)
    def overview(self, *, ended: int) -> IncidentList:
        """Every open incident, and the latest `ended` ones."""
        alerts, now = self._alerts, self._engine.clock.now()
        current, history = alerts.open_incidents(), alerts.history(ended + 1)
        statuses = self._statuses([*current, *history[:ended]])
        silences = {(each.title, each.until): each for each in alerts.silences(now).values()}
        return IncidentList(
            now=now,
            open=statuses[: len(current)],
            ended=statuses[len(current) :],
            has_older=len(history) > ended,
            silences=[*silences.values()],
            has_destination=bool(self._destinations),
        )

    @requires(Role.OPERATOR)
    def status(self, incident_id: str) -> IncidentStatus | None:
        """The incident with this id, or with an alert of this id; None if there is none."""
        incident = self._alerts.incident(incident_id)
        return self._statuses([incident])[0] if incident else None

    @requires(Role.OPERATOR)
    def report(self, incident: Incident) -> IncidentReport:
        """Who it hurt, what it cost, and what changed before it."""
        return load_report(self._engine.db, incident, self._engine.clock.now())

    @requires(Role.OPERATOR)
    def acknowledge(self, incident_id: str) -> None:
        """Note that the viewer is working on it, unless someone already is."""
        self._alerts.acknowledge(incident_id, author=self._author, now=self._engine.clock.now())

    @requires(Role.OPERATOR)
    def silence(self, incident_id: str, seconds: float) -> None:
        """Announce none of its alerts for this long, also if they fire again."""
        now = self._engine.clock.now()
        self._alerts.silence(incident_id, now=now, until=now + seconds, author=self._author)

    @requires(Role.OPERATOR)
    def end_silence(self, silence: Silence) -> None:
        """Send its notices again."""
        self._alerts.unsilence(silence, author=self._author)

    @requires(Role.OPERATOR)
    def destinations(self) -> list[DestinationInfo]:
        """Those in this server's variables, and then the stored ones."""
        found = self._destinations.values()
        return [DestinationInfo(each.name, each.service, each.added) for each in found]

    @requires(Role.OPERATOR)
    def send_test(self, destination: str) -> str:
        """Send a test notice, and return what went wrong, or "" if it was delivered."""
        known = self._destinations
        if destination not in known:
            raise DestinationNotFoundError(destination, [*known])
        return self._test(known[destination])

    @requires(Role.ADMIN)
    def test_address(self, address: str) -> str:
        """Like `send_test`, for an address that is not stored."""
        return self._test(Destination("", typed_address(address)))

    @requires(Role.ADMIN)
    def add_destination(self, name: str, address: str) -> str:
        """Store the address encrypted, and return its name: the service's, if none is given."""
        address = typed_address(address)
        name = " ".join(name.split()) or Destination("", address).service or ""
        if len(name) > LONGEST_NAME or not name.isprintable() or "://" in name:
            raise SettingsError(
                f"A name is up to {LONGEST_NAME} characters of plain text, and not the URL: "
                "every operator sees it."
            )
        variables = self._engine.settings.alerts.notify_env
        if name.partition(" (")[0] in variables:
            raise SettingsError(f"{name} is the name of a variable. Choose another name.")
        for each in from_variables(variables, os.environ):
            if each.address == address:
                raise SettingsError(f"That URL is already in {each.name}.")
        StoredDestinations(self._engine.db).add(name, address, author=self._author)
        return name

    @requires(Role.ADMIN)
    def remove_destination(self, destination: DestinationInfo) -> bool:
        """Delete a stored destination. Returns whether it was still there."""
        stored, added = StoredDestinations(self._engine.db), destination.added or 0.0
        return stored.remove(destination.name, added=added, author=self._author)

    def _test(self, destination: Destination) -> str:
        address = dashboard_address(self._engine.settings.alerts)
        return destination.test(notice_for_test(new_id(), self._author, address))

    def _statuses(self, incidents: Sequence[Incident]) -> list[IncidentStatus]:
        now = self._engine.clock.now()
        silences, names = self._alerts.silences(now), self._destinations.keys()
        ids = (alert.id for incident in incidents for alert in incident.alerts)
        deliveries = Deliveries(self._engine.db).of(ids).values()

        def status(incident: Incident) -> IncidentStatus:
            alerts, lead = {alert.id: alert for alert in incident.alerts}, incident.lead
            own = [each for each in deliveries if each.alert in alerts]
            retried = [
                each
                for each in own
                if each.error
                and each.destination in names
                and now - (incident.ended or now) <= RETRY_SECONDS
                and not (each.news == "firing" and alerts[each.alert].muted)
            ]
            return IncidentStatus(incident, (lead.rule, lead.subject) in silences, own, retried)

        return [*map(status, incidents)]

    @property
    def _alerts(self) -> Alerts:
        return Alerts(self._engine.db)

    @property
    def _destinations(self) -> dict[str, Destination]:
        variables = self._engine.settings.alerts.notify_env
        found = load_destinations(self._engine.db, variables, os.environ)
        return {each.name: each for each in found}
