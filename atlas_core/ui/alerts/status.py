"""What the list and an incident's page share: its badges, its actions and its deliveries."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from atlas_core.records.alerts import Severity
from atlas_core.services.alerts import IncidentStatus
from atlas_core.ui import format, session, theme
from atlas_core.ui.alerts.timeline import look_of_end
from atlas_core.ui.text import literal, shorten

_SILENCES = {"For 1 hour": 3600, "For 4 hours": 14400, "For 1 day": 86400, "For 1 week": 604800}
SEVERITIES = {
    Severity.WARNING: theme.Look("Warning", theme.WARNING),
    Severity.DEGRADED: theme.Look("Degraded", theme.state("slow").color),
    Severity.ERRORS: theme.Look("Errors", theme.BAD),
    Severity.OUTAGE: theme.Look("Outage", theme.BAD),
}


def badges(status: IncidentStatus) -> str:
    """Markdown."""
    incident = status.incident
    looks = [look_of_end(incident) if incident.ended else SEVERITIES[incident.lead.severity]]
    if acknowledged := incident.acknowledgement:
        who = shorten(acknowledged.acknowledged_by, 40)
        looks.append(theme.Look(f"Acknowledged by {who}", theme.PRIMARY))
    if status.silenced and not incident.ended:
        looks.append(theme.Look("Silenced", theme.NEUTRAL))
    return " ".join(map(theme.badge, looks))


def actions(row: DeltaGenerator, status: IncidentStatus) -> None:
    """The buttons stay where they are once used, so that a double click hits nothing else."""
    incident = status.incident
    if incident.ended:
        return
    row.button(
        "Acknowledge",
        key=f"acknowledge {incident.id}",
        type="primary",
        disabled=incident.acknowledgement is not None,
        on_click=session.services().alerts.acknowledge,
        args=(incident.id,),
    )
    key = f"silence {incident.id}"
    row.menu_button(
        "Silence",
        list(_SILENCES),
        key=key,
        disabled=status.silenced,
        on_click=_silence,
        args=(incident.id, key),
    )


def failed_deliveries(status: IncidentStatus, now: float) -> None:
    for each in status.deliveries:
        if each.error:
            wait = format.duration(max(1, round(each.due - now)))
            failure = f"Delivery to {each.destination} failed on try {each.tries:,}. {each.error} "
            if each not in status.retried:
                failure += "Atlas has given up."
            elif status.silenced and each.news == "firing":
                failure += "The next try waits for the silence to end."
            else:
                failure += f"Next try in {wait}."
            st.warning(literal(failure), icon=":material/sync_problem:")


def _silence(incident_id: str, key: str) -> None:
    session.services().alerts.silence(incident_id, _SILENCES[st.session_state[key]])
