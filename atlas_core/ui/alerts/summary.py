"""An incident as Markdown, to paste into a post-mortem."""

from collections.abc import Iterable
from datetime import UTC

from atlas_core.monitoring.alerts.notices import incident_link, links_of, sanitize
from atlas_core.monitoring.alerts.report import IncidentReport
from atlas_core.records.alerts import Delivery
from atlas_core.ui import format, session
from atlas_core.ui.alerts import timeline, wording

_NAMED = 20
_LONGEST_LINE = 2000


def markdown(report: IncidentReport, deliveries: Iterable[Delivery], address: str) -> str:
    """`address` is the dashboard's. Times are in UTC, since its readers may be anywhere."""
    incident = report.incident
    facts = [f"Began {_moment(incident.began)}.", f"Opened {_moment(incident.fired)}."]
    facts.append(wording.state(incident, report.until))
    if acknowledged := incident.acknowledgement:
        facts.append(f"Acknowledged by {acknowledged.acknowledged_by}.")
    changes = [f"{_moment(each.time)}: {each.text}" for each in timeline.changes_before(report)]
    sections = {
        "Who was hurt": [*wording.hurt(report, _NAMED), wording.scope(report)],
        "What retries and fallback saved": wording.saved(report),
        "What it cost": wording.cost(report),
        "What changed just before": changes or ["Nothing was changed in Atlas in the hour before."],
    }
    lines = [f"# {_text(incident.worst.title)}", "", _text(" ".join(facts))]
    lines += ["", _text(incident.worst.detail)]
    for heading, sentences in sections.items():
        lines += ["", f"## {heading}", "", *(f"- {_text(each)}" for each in sentences)]
    lines += ["", "## Timeline", "", "| Time | Event | What happened |", "|---|---|---|"]
    for each in timeline.entries(report, deliveries):
        lines.append(f"| {_moment(each.time)} | {each.look.label} | {_text(each.text)} |")
    lines += ["", "## Links", "", f"- [Incident]({incident_link(incident, address)})"]
    paths = links_of(incident.worst, incident.began, report.until)
    lines += [f"- [{label}]({address}{path})" for label, path in paths.items()]
    return "\n".join(lines) + "\n"


def _text(plain: str) -> str:
    return sanitize(session.redacted(plain), _LONGEST_LINE)


def _moment(time: float) -> str:
    return format.moment(time, UTC, seconds=True)
