"""One incident's page."""

import html
from collections.abc import Iterable, Sequence
from datetime import tzinfo
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from atlas_core.monitoring.alerts.notices import dashboard_address, links_of
from atlas_core.monitoring.alerts.report import IncidentReport
from atlas_core.monitoring.alerts.rules import RULES
from atlas_core.records.alerts import Alert, Incident, most_serious_first
from atlas_core.services.alerts import IncidentStatus
from atlas_core.ui import charts, format, notices, session, text, theme
from atlas_core.ui.alerts import figures, summary, timeline, wording
from atlas_core.ui.alerts import status as shared
from atlas_core.ui.text import literal

_REFRESH_SECONDS = 5
_LONGEST_DETAIL = 400
_LATEST_CHANGES = 2
_MOST_LISTED = 200
_MOST_IN_VIEW = 20
_LINKS = {
    "Log": ("See it in the Log", ":material/receipt_long:"),
    "Replay": ("Replay it in the Lab", ":material/science:"),
}


def draw(incident_id: str) -> None:
    st.html(Path(__file__).with_name("style.css"))
    st.page_link("pages/alerts.py", label="All incidents", icon=":material/arrow_back:")
    status = session.services().alerts.status(incident_id)
    if status is None:
        advice = "Its link may be cut short, or it is older than the history that is kept."
        notices.empty("There is no such incident", advice, icon=":material/search_off:")
        return
    # Its last notices go out just after it ends. From then on, nothing changes.
    settled = session.now() - (status.incident.ended or session.now()) > 60 and not status.retried
    st.fragment(_page, run_every=None if settled else _REFRESH_SECONDS)(incident_id)


def _page(incident_id: str) -> None:
    service, zone, now = session.services().alerts, session.viewer().zone, session.now()
    if (status := service.status(incident_id)) is None:
        st.rerun()
    _header(status, now, zone)
    report = service.report(status.incident)
    _answers(report, zone)
    with notices.card(f"Requests per {format.duration(report.step)}"):
        alt = f"Requests over time. {wording.hurt(report)[0]}"
        charts.show(figures.requests(report, zone), key="incident-requests", alt=alt)
        text.plain(wording.scope(report), muted=True)
    left, right = st.columns([3, 2])
    with left, notices.card("Timeline"):
        _timeline(timeline.entries(report, status.deliveries), zone)
    with left:
        _everyone_hurt(report)
    with right:
        with notices.card(f"Alerts ({len(status.incident.alerts):,})"):
            _alerts(most_serious_first(status.incident.alerts))
        _summary(report, status)


def _header(status: IncidentStatus, now: float, zone: tzinfo) -> None:
    incident, lead = status.incident, status.incident.lead
    with st.container(gap="xsmall"):
        st.header(literal(incident.title, 200), anchor=False)
        opened = f"Opened {format.moment(incident.fired, zone)}. {wording.state(incident, now)}"
        st.markdown(f"{shared.badges(status)} &nbsp;:gray[{literal(opened)}]")
        row = st.container(horizontal=True, vertical_alignment="center")
        shared.actions(row, status)
        _links(row, incident)
        if not incident.ended:
            text.plain(text.shorten(lead.detail, _LONGEST_DETAIL))
            st.markdown(f":small[**What to check:** {literal(RULES[lead.rule].advice)}]")
        shared.failed_deliveries(status, now)


def _links(row: DeltaGenerator, incident: Incident) -> None:
    for name, path in links_of(incident.worst, incident.began, incident.ended).items():
        (label, icon), link = _LINKS[name], urlsplit(path)
        row.page_link(
            f"pages{link.path}.py", query_params=parse_qs(link.query), label=label, icon=icon
        )


def _answers(report: IncidentReport, zone: tzinfo) -> None:
    changes = timeline.changes_before(report)
    latest = [
        f"{format.local(change.time, zone):%H:%M}: {text.shorten(change.text, 120)}"
        for change in reversed(changes[-_LATEST_CHANGES:])
    ]
    failed, saved = report.requests.failed, report.saved.total()
    unpriced = report.unpriced and not report.cost
    answers = {
        "Who was hurt": (f"{format.count(failed)} failed", wording.hurt(report)),
        "Retries and fallback": (f"{format.count(saved)} saved", wording.saved(report)),
        "What it cost": (
            "Unpriced" if unpriced else format.money(report.cost),
            wording.cost(report),
        ),
        "What changed just before": (
            format.plural(len(changes), "change") if changes else "Nothing",
            latest or ["No setting, key or drain changed in the hour before."],
        ),
    }
    grid = st.grid(4, min_column_width=220)
    for label, (figure, sentences) in answers.items():
        with grid.container(border=True, height="stretch", gap="xsmall"):
            st.metric(label, literal(figure))
            st.html(f'<div class="atlas-incident-lines">{_paragraphs(sentences)}</div>')


def _everyone_hurt(report: IncidentReport) -> None:
    for label, counts in (("user", report.users), ("gateway key", report.keys)):
        if len(counts) > wording.NAMED:
            with st.expander(f"Failed requests by {label}", key=f"incident-{label}s"):
                lines = [f"{name}: {count:,}" for name, count in counts.most_common(_MOST_LISTED)]
                if more := len(counts) - len(lines):
                    lines.append(f"And {more:,} more.")
                text.plain("\n".join(lines))


def _timeline(entries: Sequence[timeline.TimelineEntry], zone: tzinfo) -> None:
    items, day = [], format.local(entries[0].time, zone).date()
    for entry in entries:
        there = format.local(entry.time, zone)
        date = f"{there.day} {there:%b}<br>" if there.date() != day else ""
        day = there.date()
        items.append(
            f'<div role="listitem"><time>{date}{there:%H:%M:%S}</time>'
            f"<p>{_label(entry.look)} {html.escape(entry.text)}</p></div>"
        )
    _room_for(items).html(
        f'<div role="list" class="atlas-incident-timeline">{"".join(items)}</div>'
    )


def _alerts(alerts: Iterable[Alert]) -> None:
    items = []
    for alert in alerts:
        look = timeline.look_of_end(alert) if alert.resolved else shared.SEVERITIES[alert.severity]
        detail = html.escape(text.shorten(alert.detail, _LONGEST_DETAIL))
        items.append(
            f"<p>{_label(look)} {html.escape(alert.title)}"
            f'<br><span class="atlas-muted">{detail}</span></p>'
        )
    _room_for(items).html(f'<div class="atlas-incident-lines">{"".join(items)}</div>')


def _summary(report: IncidentReport, status: IncidentStatus) -> None:
    address = dashboard_address(session.settings().alerts)
    markdown = summary.markdown(report, status.deliveries, address)
    with notices.card("Summary for a post-mortem", "Markdown, with times in UTC."):
        st.code(markdown, "markdown", wrap_lines=True, height=200)
        st.download_button(
            "Download",
            markdown,
            file_name=f"incident-{report.incident.id}.md",
            mime="text/markdown",
            icon=":material/download:",
            on_click="ignore",
            key="incident-summary",
        )


def _room_for(items: Sequence[str]) -> DeltaGenerator:
    """A long list scrolls."""
    return st.container(height=600 if len(items) > _MOST_IN_VIEW else "content", border=False)


def _label(look: theme.Look) -> str:
    return f'<b class="atlas-incident-label" style="--look: {look.color}">{look.label}</b>'


def _paragraphs(texts: Iterable[str]) -> str:
    return "".join(f"<p>{html.escape(each)}</p>" for each in texts)
