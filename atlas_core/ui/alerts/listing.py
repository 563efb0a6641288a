"""The open incidents, the silences in force, and the history."""

from datetime import tzinfo

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from atlas_core.monitoring.alerts.rules import RULES
from atlas_core.monitoring.durations import incident_duration
from atlas_core.records.alerts import Incident, Silence, most_serious_first
from atlas_core.services.alerts import IncidentStatus
from atlas_core.ui import format, notices, session, text, theme
from atlas_core.ui.alerts import status as shared
from atlas_core.ui.alerts.timeline import look_of_end
from atlas_core.ui.text import literal

_REFRESH_SECONDS = 3
_PAGE = 10
_NAMED = 3
_LONGEST_DETAIL = 400
_SHOWN = "alerts.shown"
_JUST_ENDED = "alerts.silences_just_ended"


@st.fragment(run_every=_REFRESH_SECONDS)
def draw() -> None:
    shown, zone = st.session_state.get(_SHOWN, _PAGE), session.viewer().zone
    incidents = session.services().alerts.overview(ended=shown)
    with st.container():
        if not incidents.has_destination:
            st.info(
                "Incidents show only here so far. On the Delivery tab, an admin can send them to "
                "Slack, PagerDuty, e-mail or a webhook.",
                icon=":material/outgoing_mail:",
            )
        for status in incidents.open:
            _open(status, incidents.now, zone)
        if not incidents.open:
            on = len(RULES.keys() - set(session.settings().alerts.off))
            checked = f"{on} of {len(RULES)} rules are on."
            notices.empty("No open incident", checked, icon=":material/notifications_paused:")
    with st.container():
        _silences(incidents.silences, incidents.now, zone)
    with st.container(gap="xsmall"):
        if incidents.ended:
            st.subheader("History", anchor=False)
        for status in incidents.ended:
            _ended(status, zone)
        if incidents.has_older:
            st.button("Show more", on_click=st.session_state.update, args=({_SHOWN: 3 * shown},))


def _open(status: IncidentStatus, now: float, zone: tzinfo) -> None:
    incident = status.incident
    with st.container(border=True, key=f"incident {incident.id}", gap="xsmall"):
        st.markdown(f"**{literal(incident.title, 200)}** &nbsp;{shared.badges(status)}")
        row = st.container(horizontal=True, vertical_alignment="center")
        shared.actions(row, status)
        _link(row, incident, "Open the incident")
        text.plain(text.shorten(incident.lead.detail, _LONGEST_DETAIL))
        if others := [alert.title for alert in most_serious_first(incident.firing)[1:]]:
            more = f" · and {len(others) - _NAMED:,} more" if others[_NAMED:] else ""
            text.plain(f"Also: {' · '.join(others[:_NAMED])}{more}", muted=True)
        facts = f"Opened {format.ago(now - incident.fired)}, {format.moment(incident.fired, zone)}"
        if sent := dict.fromkeys(each.destination for each in status.deliveries if each.sent):
            facts += f" · Delivered to {', '.join(sent)}"
        st.caption(literal(facts))
        shared.failed_deliveries(status, now)


def _ended(status: IncidentStatus, zone: tzinfo) -> None:
    incident = status.incident
    facts = [format.moment(incident.fired, zone), incident_duration(incident, session.now())]
    facts.append(format.plural(len(incident.alerts), "alert"))
    unsent = " :red-badge[Not delivered]" if any(each.error for each in status.deliveries) else ""
    row = st.container(
        border=True, horizontal=True, vertical_alignment="center", key=f"incident {incident.id}"
    )
    row.markdown(
        f"{theme.badge(look_of_end(incident))} {literal(incident.title, 120)} "
        f":gray[· {literal(' · '.join(facts))}]{unsent}",
        width="stretch",
    )
    _link(row, incident, "Open")


def _link(row: DeltaGenerator, incident: Incident, label: str) -> None:
    row.page_link(
        "pages/alerts.py",
        query_params={"incident": incident.id},
        label=label,
        icon=":material/arrow_forward:",
    )


def _silences(in_force: list[Silence], now: float, zone: tzinfo) -> None:
    # One that has just been ended keeps its place, or a double click would end the next one too.
    just_ended = st.session_state[_JUST_ENDED] = {
        silence: time
        for silence, time in st.session_state.get(_JUST_ENDED, {}).items()
        if now - time < _REFRESH_SECONDS
    }
    silences = sorted({*in_force, *just_ended}, key=lambda each: (each.until, each.title))
    if silences:
        st.subheader("Silenced", anchor=False)
    for silence in silences:
        row = st.container(border=True, horizontal=True, vertical_alignment="center")
        until = f"No notices until {format.moment(silence.until, zone)}, by {silence.author}"
        if silence in just_ended:
            until = "The silence has ended"
        row.markdown(f"{literal(silence.title, 200)} :gray[· {literal(until)}]", width="stretch")
        row.button(
            "End the silence",
            key=f"unsilence {silence.until} {silence.title}",
            size="small",
            disabled=silence in just_ended,
            on_click=_end_silence,
            args=(silence,),
        )


def _end_silence(silence: Silence) -> None:
    session.services().alerts.end_silence(silence)
    st.session_state[_JUST_ENDED][silence] = session.now()
