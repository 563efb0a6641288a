"""Alerts, the incidents that group them, their silences and the delivery of their notices."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, NamedTuple

News = Literal["firing", "resolved"]
#: Why an alert ended. Only "recovered" says that the trouble is over; with "no_traffic", nothing
#: has failed for an hour, but nothing has answered either.
Ending = Literal["recovered", "rule_off", "no_traffic"]


class Severity(IntEnum):
    WARNING = 0
    #: A provider is out, but a backup may cover for it.
    DEGRADED = 1
    #: Requests fail.
    ERRORS = 2
    OUTAGE = 3


_SEVERITIES = {
    "chain_down": Severity.OUTAGE,
    "database_down": Severity.OUTAGE,
    "error_rate": Severity.ERRORS,
    "budget_spent": Severity.ERRORS,
    "model_stalled": Severity.DEGRADED,
    "key_rejected": Severity.DEGRADED,
    "quota_spent": Severity.DEGRADED,
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """Something that a rule finds wrong. Its texts are plain, and may quote users and providers."""

    rule: str
    #: The chain, user, provider or budget that it is about. A rule has one alert for each.
    subject: str
    title: str
    detail: str
    #: The chain to replay in the lab.
    chain: str = ""
    #: The Log page's parameters for its rows, without a span.
    log: dict[str, str | list[str]]
    #: When the first of those rows was written, and the latest.
    began: float
    latest: float
    #: What is at fault, by kind, such as {"provider": ["openai"], "model": ["openai/gpt-5"]}.
    causes: dict[str, list[str]]

    @property
    def severity(self) -> Severity:
        return _SEVERITIES.get(self.rule, Severity.WARNING)

    @property
    def is_symptom(self) -> bool:
        """Whether it counts failed requests, which another alert may explain."""
        return self.rule in ("error_rate", "user_errors")


@dataclass(frozen=True, slots=True, kw_only=True)
class Alert(Finding):
    """A finding that has fired."""

    id: str
    #: The id of its incident's first alert.
    incident: str
    fired: float
    #: When it ended, for whichever `ending`.
    resolved: float | None = None
    ending: Ending | None = None
    acknowledged: float | None = None
    acknowledged_by: str = ""
    #: It ended while it was silenced, so it is not announced afterwards.
    muted: bool = False


@dataclass(frozen=True, slots=True)
class Incident:
    """The alerts that have one cause. It is open while any of them fires."""

    #: Oldest first.
    alerts: tuple[Alert, ...]

    @property
    def id(self) -> str:
        return self.alerts[0].incident

    @property
    def firing(self) -> list[Alert]:
        return [alert for alert in self.alerts if alert.resolved is None]

    @property
    def worst(self) -> Alert:
        """The first of its most serious alerts."""
        return most_serious_first(self.alerts)[0]

    @property
    def lead(self) -> Alert:
        """The alert that stands for it now: the worst that is still firing."""
        return most_serious_first(self.firing or self.alerts)[0]

    @property
    def title(self) -> str:
        return self.lead.title

    @property
    def began(self) -> float:
        # A symptom counts back up to an hour, over failures that may have had other causes.
        direct = [alert for alert in self.alerts if not alert.is_symptom]
        return min(self.fired, *(alert.began for alert in direct or self.alerts))

    @property
    def fired(self) -> float:
        return self.alerts[0].fired

    @property
    def ended(self) -> float | None:
        return None if self.firing else max(alert.resolved or 0.0 for alert in self.alerts)

    @property
    def ending(self) -> Ending | None:
        """How it ended, or None. It is "recovered" only if all its most serious alerts are."""
        if self.firing:
            return None
        endings = (each.ending for each in self.alerts if each.severity == self.worst.severity)
        return next((ending for ending in endings if ending != "recovered"), "recovered")

    @property
    def acknowledgement(self) -> Alert | None:
        """The alert that says who is on it. It lapses when the incident gets worse."""
        return self.lead if self.lead.acknowledged else None


def most_serious_first(alerts: Iterable[Alert]) -> list[Alert]:
    return sorted(alerts, key=lambda alert: -alert.severity)


@dataclass(frozen=True, slots=True)
class Silence:
    """Stops the notices about one rule and subject until a given time."""

    rule: str
    subject: str
    #: That of the incident which was silenced.
    title: str
    until: float
    author: str


class NoticeKey(NamedTuple):
    """Names one notice to one destination."""

    #: The alert that stood for the incident when it was announced.
    alert: str
    news: News
    destination: str


@dataclass(frozen=True, slots=True)
class Delivery:
    """How far the sending of one notice has come."""

    alert: str
    news: News
    destination: str
    tries: int
    #: Nobody tries again before this.
    due: float
    sent: float | None = None
    #: Why the latest try failed.
    error: str = ""
