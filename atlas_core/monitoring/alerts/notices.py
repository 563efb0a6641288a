"""The text of an incident's notices, with links to the dashboard."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlencode

from atlas_core.monitoring.alerts.rules import RULES
from atlas_core.monitoring.durations import format_duration, incident_duration
from atlas_core.records.alerts import Alert, Ending, Incident, Severity, most_serious_first
from atlas_core.records.log_links import format_time
from atlas_core.settings import AlertSettings

#: Why an incident that is not known to be over was closed.
CLOSED_BECAUSE: dict[Ending, str] = {
    "rule_off": "Its rule was turned off, so Atlas no longer knows whether it goes on.",
    "no_traffic": "Nothing has failed for an hour, but nothing has shown that it is over.",
}

_LONGEST_TITLE = 150
_LONGEST_DETAIL = 600
_NAMED = 3
# Characters by which a text is shortened at each try.
_CUT = 8
# A replay needs some healthy traffic before the trouble.
_LEAD_SECONDS = 60

# Services differ in their markup and in how it is escaped, and a webhook may pass text on to any.
# So what could be markup is swapped for a character that looks like it and means nothing.
_LOOKALIKES = str.maketrans(
    {
        "<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
        ">": "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
        "[": "(",
        "]": ")",
        "{": "(",
        "}": ")",
        "`": "'",
        "*": "\N{ASTERISK OPERATOR}",
        "~": "\N{TILDE OPERATOR}",
        "|": "\N{BROKEN BAR}",
        "\\": "\N{SET MINUS}",
        "&": "\N{FULLWIDTH AMPERSAND}",
        "#": "\N{FULLWIDTH NUMBER SIGN}",
    }
)
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
# Any @ but that of an e-mail address.
_MENTION = re.compile(
    r"(?<!\w)@|@(?![\w-]+\.\w)|@(?=everyone|here|channel|all|room)", re.IGNORECASE
)
_LINK = re.compile(r"(?<=\w):(?=//)|(?<=www)\.", re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Notice:
    """The message that a destination receives."""

    #: The same in a repeat of it, and in the notice of the end.
    id: str
    tone: Literal["info", "success", "warning", "failure"]
    title: str
    detail: str
    #: Lines that are left out where there is no room, the last first.
    extras: tuple[str, ...] = ()
    #: The page that has it all.
    link: str

    def versions(self) -> Iterator[tuple[str, str]]:
        """Titles and bodies, ever shorter. All but the last few have the link."""
        footer = (f"Incident: {self.link}", f"Alert id: {self.id}")
        for kept in range(len(self.extras), -1, -1):
            yield self.title, "\n".join((self.detail, *self.extras[:kept], *footer))
        for detail in _ever_shorter(self.detail):
            yield self.title, "\n".join((detail, *footer))
        for title in (self.title, *_ever_shorter(self.title), ""):
            yield title, self.link
        for title in (self.title, *_ever_shorter(self.title)):
            yield "", title


def dashboard_address(settings: AlertSettings) -> str:
    """The configured one, else this server's; one with no dashboard assumes the usual port."""
    streamlit = sys.modules.get("streamlit")
    port = streamlit.get_option("server.port") if streamlit else 8501
    configured = settings.dashboard_url or os.environ.get("ATLAS_URL")
    return (configured or f"http://127.0.0.1:{port}").rstrip("/")


def firing_notice(incident: Incident, alert: Alert, address: str) -> Notice:
    """Announces the incident by one of its alerts. `address` is the dashboard's."""
    others = most_serious_first(each for each in incident.firing if each.id != alert.id)
    also = [sanitize(each.title, _LONGEST_TITLE) for each in others[:_NAMED]]
    also += [f"and {len(others) - _NAMED:,} more"] if others[_NAMED:] else []
    extras = [f"Also: {'; '.join(also)}."] if also else []
    extras.append(f"What to check: {RULES[alert.rule].advice}")
    return Notice(
        id=alert.id,
        tone="warning" if alert.severity == Severity.WARNING else "failure",
        title=sanitize(alert.title, _LONGEST_TITLE),
        detail=sanitize(alert.detail, _LONGEST_DETAIL),
        extras=(*extras, *_link_lines(links_of(alert, alert.began, alert.resolved), address)),
        link=incident_link(incident, address),
    )


def ending_notice(incident: Incident, alert: Alert, address: str) -> Notice:
    """Follows the notice for `alert`. It says "Resolved" only where all as serious recovered."""
    peers = [each for each in incident.alerts if each.severity == alert.severity]
    doubts = [CLOSED_BECAUSE[each.ending] for each in peers if each.ending in CLOSED_BECAUSE]
    if ended := incident.ended:
        detail = f"It resolved after {incident_duration(incident, ended)}."
        links = links_of(alert, incident.began, ended)
    else:
        lasted = format_duration(max(1, round((alert.resolved or 0.0) - alert.fired)))
        detail = f"This alert resolved after {lasted}. The incident is still open."
        links = links_of(alert, alert.began, alert.resolved)
    return Notice(
        id=alert.id,
        tone="info" if doubts else "success",
        title=f"{'Closed' if doubts else 'Resolved'}: {sanitize(alert.title, _LONGEST_TITLE)}",
        detail=doubts[0] if doubts else detail,
        extras=_link_lines(links, address),
        link=incident_link(incident, address),
    )


def notice_for_test(notice_id: str, author: str, address: str) -> Notice:
    """The notice of the Send a test button. `address` is the dashboard's."""
    return Notice(
        id=notice_id,
        tone="info",
        title="A test notice from Atlas",
        detail=f"Sent by {sanitize(author, _LONGEST_TITLE)}. Incidents will be announced here.",
        link=f"{address}/alerts",
    )


def incident_link(incident: Incident, address: str) -> str:
    """`address` is the dashboard's."""
    return address + _path("alerts", {"incident": incident.id})


def links_of(alert: Alert, began: float, ended: float | None) -> dict[str, str]:
    """Paths on the dashboard, by their label. With no end, each goes on to the time of reading."""
    end = ended and format_time(int(ended) + 1)
    rows = {"since": format_time(int(began) - 1), "until": end, **alert.log}
    links = {"Log": _path("log", rows)}
    # The lab replays chains. It would show some other chain for a model that was called by name.
    if RULES[alert.rule].replayable and alert.chain:
        since = format_time(int(began) - _LEAD_SECONDS)
        links["Replay"] = _path("lab", {"since": since, "until": end, "chain": alert.chain})
    return links


def sanitize(text: str, limit: int) -> str:
    """One line that mentions nobody, links nowhere and holds no markup, in any service."""
    visible = "".join(c for c in " ".join(text.split()) if unicodedata.category(c)[0] != "C")
    line = visible if len(visible) <= limit else f"{visible[: limit - 1]}…"
    line = _EMPHASIS.sub("\N{FULLWIDTH LOW LINE}", line.translate(_LOOKALIKES))
    return _LINK.sub(r"(\g<0>)", _MENTION.sub("(at)", line))


def _path(page: str, query: Mapping[str, object]) -> str:
    given = {name: value for name, value in query.items() if value}
    return f"/{page}?{urlencode(given, doseq=True, safe=':')}"


def _link_lines(links: Mapping[str, str], address: str) -> tuple[str, ...]:
    return tuple(f"{label}: {address}{path}" for label, path in links.items())


def _ever_shorter(text: str) -> Iterator[str]:
    # Three dots: an ellipsis would more than halve what one SMS holds.
    return (f"{text[:length].rstrip()}..." for length in range(len(text) - _CUT, _CUT, -_CUT))
