"""Who has which role, and who changed what."""

import streamlit as st

from atlas_core.access import Role
from atlas_core.ui import notices, session
from atlas_core.ui.access import people, rights, trail

session.authorize(Role.ADMIN)
notices.heading("Access", "Who may use Atlas, what they may do, and who changed what.")

views = {"People": people.draw, "Rights": rights.draw, "Audit trail": trail.draw}
tabs = st.tabs(list(views), key="tab", on_change="rerun", bind="query-params")
for tab, draw in zip(tabs, views.values(), strict=True):
    if tab.open:
        with tab:
            draw()
