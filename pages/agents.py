"""Agents with their tools, approvals, limits and output checks, and MCP servers."""

import streamlit as st

from atlas_core.access import Role
from atlas_core.ui import notices, session
from atlas_core.ui.agents import catalog, editor, servers

session.authorize(Role.ADMIN)
notices.heading(
    "Agents", "What each agent is told, which tools it may use, and where it must stop."
)

views = {"Agents": editor.draw, "Tools": catalog.draw, "MCP servers": servers.draw}
tabs = st.tabs(list(views), key="tab", on_change="rerun", bind="query-params")
for tab, draw in zip(tabs, views.values(), strict=True):
    if tab.open:
        with tab:
            draw()
