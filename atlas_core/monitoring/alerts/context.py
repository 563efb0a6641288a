"""What the rules look at, in one round."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from atlas_core.common.durations import HOUR
from atlas_core.providers.endpoint import Endpoint
from atlas_core.records.alerts import Alert
from atlas_core.records.log import Total
from atlas_core.records.log_filter import LogFilter
from atlas_core.resilience.state import BreakerKey, BreakerState
from atlas_core.settings import Settings
from atlas_core.store.alerts import Alerts
from atlas_core.store.breakers import BreakerRows
from atlas_core.store.database import Database
from atlas_core.store.log.totals import totals
from atlas_core.store.settings import SettingsHistory

#: A failure counts this long if no other attempt follows it.
MEMORY_SECONDS = HOUR


@dataclass(frozen=True)
class AlertContext:
    """The settings, the time and the queries that the rules share."""

    db: Database
    #: The server's. Other processes may have their own, so rules go by the log where they can.
    settings: Settings
    endpoints: Mapping[str, Endpoint]
    now: float

    @cached_property
    def alerts(self) -> list[Alert]:
        """Those that fire, or ended within `MEMORY_SECONDS`."""
        return Alerts(self.db).recent(self.now - MEMORY_SECONDS)

    @cached_property
    def firing(self) -> set[tuple[str, str]]:
        """The rule and subject of each open alert."""
        return {(alert.rule, alert.subject) for alert in self.alerts if alert.resolved is None}

    @cached_property
    def recovered(self) -> list[Alert]:
        """The alerts that resolved within `MEMORY_SECONDS`."""
        return [alert for alert in self.alerts if alert.ending == "recovered"]

    @cached_property
    def lately(self) -> list[Total]:
        """Real traffic's events within `MEMORY_SECONDS`, by type, kind, chain and model."""
        return [each for each in self._lately if each.traffic == "live"]

    @cached_property
    def probed(self) -> dict[str, float]:
        """When each model last answered a probe. That can end an alert, but never start one."""
        return {
            each.model: each.last_seen
            for each in self._lately
            if (each.traffic, each.type, each.kind) == ("probe", "attempt", "ok")
        }

    @cached_property
    def breakers(self) -> dict[BreakerKey, BreakerState]:
        return BreakerRows(self.db).load()

    def answered_since(self, time: float, wanted: Callable[[Total], bool]) -> bool:
        """Whether a wanted attempt, of real traffic or a probe, has been answered after `time`."""
        answers = (each for each in self._lately if (each.type, each.kind) == ("attempt", "ok"))
        return any(each.last_seen > time and wanted(each) for each in answers)

    def saved_since(self, time: float) -> list[Settings]:
        """The saved settings that have been in force from then until now."""
        history = SettingsHistory(self.db)
        revisions = [history.in_force_at(time), *history.between(time, self.now)]
        return [revision.settings for revision in revisions if revision]

    @cached_property
    def _lately(self) -> list[Total]:
        since = self.now - MEMORY_SECONDS
        # From a whole hour on, a few rows of the rollups hold it all, whatever the traffic.
        wanted = LogFilter(
            since=since // HOUR * HOUR, traffic=("live", "probe"), types=("attempt", "call", "wait")
        )
        found = totals(self.db, wanted, by=("traffic", "type", "kind", "chain", "model"))
        return [each for each in found if each.last_seen > since]
