"""What a setting would do, on a scenario or on a recorded incident, before it is saved."""

import streamlit as st

from atlas_core.access import Role
from atlas_core.ui import moving_buttons, notices, save, session
from atlas_core.ui.lab import comparison, controls, hedging, pools, replay, scenarios, suggestions

session.authorize(Role.OPERATOR)
notices.heading("Lab", "See what a setting would do before you save it. Nothing is sent or logged.")

draft = save.Draft("lab")
sources = {"Scenario": scenarios.choose, "Replay an incident": replay.choose}
source = st.segmented_control(
    "Traffic",
    list(sources),
    default="Replay an incident" if "since" in st.query_params else "Scenario",
    required=True,
    label_visibility="collapsed",
)
with notices.reported():
    if experiment := sources[source](draft):
        left, right = st.columns([2, 5])
        with left:
            controls.draw(draft, experiment.config)
        with right:
            comparison.draw(experiment)
            pools.draw(experiment)
            hedging.draw(experiment)
            suggestions.draw(draft, experiment)
with st.bottom:
    controls.review(draft)
moving_buttons.guard()
