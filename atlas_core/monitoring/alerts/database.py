"""The alert for an outage of the database, which every other alert needs."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

from atlas_core.errors import StorageError
from atlas_core.events import new_id
from atlas_core.monitoring.alerts.destinations import Destination
from atlas_core.monitoring.alerts.evaluator import RESOLVE_SECONDS
from atlas_core.monitoring.alerts.notices import Notice, firing_notice
from atlas_core.records.alerts import Alert, Incident, NoticeKey
from atlas_core.store.alerts import Alerts
from atlas_core.store.database import Database
from atlas_core.store.deliveries import Deliveries

logger = logging.getLogger("atlas")

RULE = "database_down"
#: Seconds of failures after which the server that evaluates the rules fires the alert.
LEADER_SECONDS = 5.0
#: The same for the other servers. They cannot learn whether that one is alive and has sent it.
FOLLOWER_SECONDS = 300.0
_LONGEST_PAUSE = 120.0


class DatabaseAlert:
    """Fires from memory, and sends its notice itself.

    Once the database is back, the alert is stored as resolved, with the deliveries that were made.
    The `AlertNotifier` then sends the rest, as for any alert.
    """

    def __init__(self, db: Database, now: Callable[[], float]) -> None:
        self._db = db
        self._now = now
        self._failing_since: float | None = None
        self._last_failure = 0.0
        self._alert: Alert | None = None
        self._senders: list[threading.Thread] = []
        self._delivered: list[str] = []
        self._stopping = threading.Event()

    def failed(
        self,
        error: StorageError,
        destinations: Sequence[Destination],
        address: str,
        *,
        follower: bool,
    ) -> None:
        """Note that the database has just failed. `address` is the dashboard's."""
        now = self._last_failure = self._now()
        began = self._failing_since = self._failing_since or now
        if self._alert or now - began < (FOLLOWER_SECONDS if follower else LEADER_SECONDS):
            return
        alert_id = new_id()
        self._alert = Alert(
            id=alert_id,
            incident=alert_id,
            rule=RULE,
            subject="database",
            title="Atlas cannot use its database",
            detail=str(error),
            log={},
            began=began,
            latest=now,
            causes={},
            fired=now,
        )
        notice = firing_notice(Incident((self._alert,)), self._alert, address)
        self._stopping.clear()
        self._senders = [
            threading.Thread(
                target=self._send, args=(to, notice), name="atlas-notices", daemon=True
            )
            for to in destinations
        ]
        for sender in self._senders:
            sender.start()

    def succeeded(self) -> None:
        """Note that the database has just worked. Raises `StorageError`."""
        self._failing_since, now = None, self._now()
        if self._alert is None or now - self._last_failure < RESOLVE_SECONDS:
            return
        self.stop()
        if any(sender.is_alive() for sender in self._senders):
            return
        deliveries = Deliveries(self._db)
        for destination in self._delivered:
            key = NoticeKey(self._alert.id, "firing", destination)
            deliveries.claim(key, now=now, until=now)
            deliveries.sent(key, self._alert.fired)
        Alerts(self._db).record(replace(self._alert, resolved=now, ending="recovered"))
        self._alert, self._delivered = None, []

    def stop(self) -> None:
        """Stop retrying the notice."""
        self._stopping.set()

    def _send(self, destination: Destination, notice: Notice) -> None:
        pause = 2.0
        while error := destination.send(notice):
            logger.warning("A notice to %s will be retried. %s", destination.name, error)
            if self._stopping.wait(pause):
                return
            pause = min(2 * pause, _LONGEST_PAUSE)
        self._delivered.append(destination.name)
