"""Incidents, the rules of their alerts, and where their notices go."""

import streamlit as st

from atlas_core.access import Role
from atlas_core.ui import notices, session
from atlas_core.ui.alerts import delivery, incident, listing, rules

session.authorize(Role.OPERATOR)
if incident_id := st.query_params.get("incident", "").strip():
    incident.draw(incident_id)
else:
    notices.heading("Alerts", "The server watches every process's real traffic, with no tab open.")
    notices.tabs({"Incidents": listing.draw, "Rules": rules.draw, "Delivery": delivery.draw})
