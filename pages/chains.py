"""Fallback chains, retries, timeouts and breakers, with the settings' history."""

import streamlit as st

from atlas_core.access import Role
from atlas_core.ui import notices, session
from atlas_core.ui.chains import editor, history, transfer
from atlas_core.ui.providers import catalog

session.authorize(Role.ADMIN)
notices.heading("Chains", "Which models answer, in what order, and how long Atlas keeps trying.")

views = {
    "Chains": editor.chain,
    "Defaults": editor.defaults,
    "History": history.draw,
    "Import and export": transfer.draw,
}
tabs = st.tabs(list(views), key="tab", on_change="rerun", bind="query-params")
for tab, draw in zip(tabs, views.values(), strict=True):
    if tab.open:
        with tab:
            draw()
catalog.rerun_when_listed()
