"""Delivers each incident's notices to each destination once, and tries again where that fails.

Every server runs one. The notices that are due follow from the stored alerts, so none is lost
when a server dies. A server with no address claims no notice.
"""

import logging
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from atlas_core.errors import StorageError
from atlas_core.monitoring.alerts.destinations import SEND_SECONDS, Destination
from atlas_core.monitoring.alerts.notices import Notice, ending_notice, firing_notice
from atlas_core.records.alerts import Alert, Delivery, Incident, News, NoticeKey, Severity
from atlas_core.store.alerts import Alerts
from atlas_core.store.database import Database
from atlas_core.store.deliveries import Deliveries

logger = logging.getLogger("atlas")

#: How long after an incident has ended its failed notices are still tried.
RETRY_SECONDS = 86400
CLAIM_SECONDS = SEND_SECONDS + 3
#: How long a notice waits for the other alerts of the same cause.
GROUP_SECONDS = {
    Severity.WARNING: 30,
    Severity.DEGRADED: 30,
    Severity.ERRORS: 10,
    Severity.OUTAGE: 0,
}
#: Once an incident's worst is over, "Resolved" waits this long for its lesser alerts to end.
LINGER_SECONDS = 90
# An address that is added later gets no notice of incidents that ended long ago.
_FRESH_SECONDS = 600
_LONGEST_PAUSE = 120


class AlertNotifier:
    """Sends the notices that are due, in background threads."""

    def __init__(self, db: Database, now: Callable[[], float]) -> None:
        self._alerts = Alerts(db)
        self._deliveries = Deliveries(db)
        self._now = now
        #: A thread for each destination, so that one that hangs delays no other.
        self._senders: dict[str, threading.Thread] = {}

    def dispatch(self, destinations: Sequence[Destination], address: str) -> None:
        """Start sending what is due. `address` is the dashboard's."""
        if not destinations:
            return
        now = self._now()
        incidents = self._alerts.to_notify(
            resolved_since=now - _FRESH_SECONDS, unsent_since=now - RETRY_SECONDS
        )
        if not incidents:
            return
        silenced = self._alerts.silences(now).keys()
        deliveries = self._deliveries.of(alert.id for each in incidents for alert in each.alerts)
        for destination in destinations:
            sender = self._senders.get(destination.name)
            schedule = _Schedule(destination, deliveries, silenced, now, address)
            due = [notice for incident in incidents for notice in schedule.due(incident)]
            if due and not (sender and sender.is_alive()):
                sender = self._senders[destination.name] = threading.Thread(
                    target=self._send, args=(destination, due), name="atlas-notices", daemon=True
                )
                sender.start()

    def wait(self, seconds: float) -> None:
        """Give what is being sent time to arrive and be noted."""
        for sender in list(self._senders.values()):
            sender.join(seconds)

    def _send(self, destination: Destination, due: Sequence[tuple[NoticeKey, Notice]]) -> None:
        try:
            for key, notice in due:
                now = self._now()
                if not (tries := self._deliveries.claim(key, now=now, until=now + CLAIM_SECONDS)):
                    continue
                if error := destination.send(notice):
                    pause = min(2 ** min(tries, 10), _LONGEST_PAUSE)
                    self._deliveries.failed(key, error, due=self._now() + pause)
                    if tries == 1:
                        logger.warning("A notice to %s will be retried. %s", key.destination, error)
                else:
                    self._deliveries.sent(key, self._now())
        except StorageError as failure:
            logger.warning("Notices are waiting for the database. %s", failure)


@dataclass(frozen=True, slots=True)
class _Schedule:
    """What one destination is owed now.

    An incident is announced by its most serious alert, and again only by a more serious one. Each
    announcement is followed by one notice of its end, which never overtakes it.
    """

    destination: Destination
    deliveries: Mapping[NoticeKey, Delivery]
    silenced: Collection[tuple[str, str]]
    now: float
    address: str

    def due(self, incident: Incident) -> Iterator[tuple[NoticeKey, Notice]]:
        announced = [alert for alert in incident.alerts if self._delivery(alert, "firing")]
        if self._needs_announcing(incident, announced):
            announced.append(incident.lead)
        for alert in announced:
            if not self._is_sent(alert, "firing"):
                if self._may_try(alert, "firing") and not self._is_silenced(alert):
                    yield self._key(alert, "firing"), firing_notice(incident, alert, self.address)
            elif self._is_over(incident, alert) and self._may_try(alert, "resolved"):
                yield self._key(alert, "resolved"), ending_notice(incident, alert, self.address)

    def _needs_announcing(self, incident: Incident, announced: Sequence[Alert]) -> bool:
        lead = incident.lead
        if ended := incident.ended:
            # It was over before its notice could go out.
            known = any(alert.severity >= lead.severity for alert in announced)
            fresh = ended > max(self.now - _FRESH_SECONDS, self.destination.added or 0.0)
            return fresh and not known and not lead.muted and incident.ending == "recovered"
        still_firing = (
            alert
            for alert in announced
            if not (self._delivery(alert, "resolved") or self._is_over(incident, alert))
        )
        if any(alert.severity >= lead.severity for alert in still_firing):
            return False
        # What is left of a silenced outage is about to end too.
        muted = (alert for alert in incident.alerts if alert.muted)
        if any(alert.severity > lead.severity and self.now < _settled(alert) for alert in muted):
            return False
        wait = GROUP_SECONDS[lead.severity]
        return not wait or self.now >= lead.fired + wait

    def _is_over(self, incident: Incident, announced: Alert) -> bool:
        """Whether nothing as serious fires, and what is less serious has had time to end."""
        if incident.ended:
            return True
        peers = [alert for alert in incident.alerts if alert.severity >= announced.severity]
        return all(alert.resolved and self.now >= _settled(alert) for alert in peers)

    def _is_silenced(self, alert: Alert) -> bool:
        return alert.muted or (alert.rule, alert.subject) in self.silenced

    def _is_sent(self, alert: Alert, news: News) -> bool:
        delivery = self._delivery(alert, news)
        return delivery is not None and delivery.sent is not None

    def _may_try(self, alert: Alert, news: News) -> bool:
        delivery = self._delivery(alert, news)
        return delivery is None or (delivery.sent is None and delivery.due <= self.now)

    def _delivery(self, alert: Alert, news: News) -> Delivery | None:
        return self.deliveries.get(self._key(alert, news))

    def _key(self, alert: Alert, news: News) -> NoticeKey:
        return NoticeKey(alert.id, news, self.destination.name)


def _settled(ended: Alert) -> float:
    return (ended.resolved or 0.0) + LINGER_SECONDS
