"""An incident's report in sentences, for its page and its summary. They are plain text."""

from collections import Counter

from atlas_core.monitoring.alerts.notices import CLOSED_BECAUSE
from atlas_core.monitoring.alerts.report import IncidentReport
from atlas_core.monitoring.durations import incident_duration
from atlas_core.records.alerts import Incident
from atlas_core.ui import format, theme
from atlas_core.ui.text import shorten

#: How many names a sentence holds, unless its caller has more room.
NAMED = 3
_LONGEST_NAME = 80


def state(incident: Incident, now: float) -> str:
    """Such as "Resolved after 4 min."."""
    lasted = incident_duration(incident, now)
    if incident.ending is None:
        return f"Open for {lasted}."
    if incident.ending == "recovered":
        return f"Resolved after {lasted}."
    return f"Closed after {lasted}. {CLOSED_BECAUSE[incident.ending]}"


def scope(report: IncidentReport) -> str:
    """Which traffic the figures are of."""
    if not report.chains:
        return "Figures are of all real traffic. Only failures of this incident's kind count."
    chains = [chain for chain in report.chains if chain]
    parts = (
        [f"{'chains' if chains[1:] else 'chain'} {_listed(chains, 3 * NAMED)}"] if chains else []
    )
    parts += ["models called by name"] if "" in report.chains else []
    return f"Figures are of the real traffic of {', and of '.join(parts)}."


def hurt(report: IncidentReport, named: int = NAMED) -> list[str]:
    requests = report.requests
    if not requests.count:
        return ["No request ended in this time."]
    total = format.plural(requests.count, "request")
    so_far = "" if report.incident.ended else " so far. Those that still wait are not counted"
    lines = [f"None of {total} failed{so_far}."]
    if requests.failed:
        kinds = Counter[str]()
        for kind, count in requests.failures.items():
            kinds[theme.kind(kind).label] += count
        share = format.percent(requests.error_rate)
        lines = [f"{requests.failed:,} of {total} failed ({share}): {_ranked(kinds)}."]
    for noun, counts in (("user", report.users), ("gateway key", report.keys)):
        if counts:
            lines.append(f"{format.plural(len(counts), noun)}: {_ranked(counts, named)}.")
    if requests.failed and not (report.users or report.keys):
        lines.append("The log names no user or gateway key for them.")
    if report.p95 is not None and report.usual_p95 is not None:
        now, usual = format.duration(report.p95), format.duration(report.usual_p95)
        lines.append(f"95% of answers came within {now}; in the day before, within {usual}.")
    return lines


def saved(report: IncidentReport) -> list[str]:
    if not report.saved:
        return ["No call was saved by a retry or a fallback."]
    return [
        f"Retries and fallback saved {format.plural(report.saved.total(), 'call')}.",
        f"Answered by: {_ranked(report.saved)}.",
    ]


def cost(report: IncidentReport) -> list[str]:
    if not report.cost and not report.unpriced:
        return ["Nothing was spent in this time."]
    if not report.cost:
        return [f"The cost is unknown: {format.plural(report.unpriced, 'attempt')} had no price."]
    lines = [f"{format.money(report.cost)} was spent in this time."]
    if report.wasted:
        lines.append(f"{format.money(report.wasted)} of it went on attempts that gave no answer.")
    if report.unpriced:
        lines.append(f"That leaves out {format.plural(report.unpriced, 'attempt')} with no price.")
    elif report.usual_cost:
        usual = format.money(report.usual_cost)
        lines.append(f"As many answers cost {usual} in the day before.")
    return lines


def _ranked(counts: Counter[str], named: int = NAMED) -> str:
    ranked = sorted(counts, key=lambda name: (-counts[name], name))
    return _listed([f"{shorten(name, _LONGEST_NAME)} ({counts[name]:,})" for name in ranked], named)


def _listed(names: list[str], named: int) -> str:
    more = f" and {len(names) - named:,} more" if names[named:] else ""
    return ", ".join(names[:named]) + more
